package qbench;

import java.util.Date;
import org.quartz.CronTrigger;
import org.quartz.SimpleTrigger;
import org.quartz.Trigger;
import org.quartz.listeners.TriggerListenerSupport;

/** Journals misfires. Quartz announces one, applies the rule and stores the trigger, all on one thread. */
final class Misfires extends TriggerListenerSupport {
  private static final ThreadLocal<Misfire> UNDER_WAY = new ThreadLocal<>();

  private static final class Misfire {
    final Trigger trigger;
    final long scheduled;

    Misfire(Trigger trigger) {
      this.trigger = trigger;
      scheduled = trigger.getNextFireTime().getTime();
    }
  }

  @Override
  public String getName() {
    return "qbench";
  }

  @Override
  public void triggerMisfired(Trigger trigger) {
    if (trigger.getMisfireInstruction() != Trigger.MISFIRE_INSTRUCTION_IGNORE_MISFIRE_POLICY) {
      UNDER_WAY.set(new Misfire(trigger));
    }
  }

  static void storing(Trigger trigger) {
    Misfire misfire = UNDER_WAY.get();
    if (misfire == null) {
      return;
    }
    UNDER_WAY.remove();
    if (misfire.trigger == trigger) {
      Journal.write("misfire", trigger.getKey().getName() + ' ' + misfire.scheduled + ' ' + timeOfRule(trigger));
    }
  }

  /** Returns a clock reading at which the rule gives what it gave. Quartz's own, a moment ago, cannot be seen. */
  private static long timeOfRule(Trigger moved) {
    long now = System.currentTimeMillis();
    Date next = moved.getNextFireTime();
    return next == null ? now : Math.min(now, next.getTime() - (skips(moved) ? 1 : 0));
  }

  private static boolean skips(Trigger trigger) {
    int rule = trigger.getMisfireInstruction();
    if (!(trigger instanceof SimpleTrigger)) {
      return rule == CronTrigger.MISFIRE_INSTRUCTION_DO_NOTHING;
    }
    boolean endless = ((SimpleTrigger) trigger).getRepeatCount() == SimpleTrigger.REPEAT_INDEFINITELY;
    return rule == SimpleTrigger.MISFIRE_INSTRUCTION_RESCHEDULE_NEXT_WITH_REMAINING_COUNT
        || rule == SimpleTrigger.MISFIRE_INSTRUCTION_RESCHEDULE_NEXT_WITH_EXISTING_COUNT
        || rule == Trigger.MISFIRE_INSTRUCTION_SMART_POLICY && endless;
  }
}
