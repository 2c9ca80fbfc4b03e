package qbench;

import java.util.Arrays;
import java.util.Collections;
import java.util.Date;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.quartz.JobBuilder;
import org.quartz.JobDetail;
import org.quartz.Scheduler;
import org.quartz.TriggerKey;
import org.quartz.impl.matchers.GroupMatcher;
import org.quartz.impl.triggers.SimpleTriggerImpl;

/** Makes API calls, each on a thread of its own, so that a slow one does not thin the load. */
final class Calls {
  /** In the order of a simple trigger's misfire instructions, which count from -1. */
  private static final List<String> MISFIRE_RULES = Arrays.asList(
      "ignore", "smart", "fire-now", "now-with-existing-count", "now-with-remaining-count", "skip", "next-with-existing-count");

  private final Scheduler scheduler;
  private final ExecutorService threads = Executors.newCachedThreadPool();

  Calls(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  void make(Command command) {
    switch (command.verb) {
      case "schedule":
        JobDetail job = job(command);
        SimpleTriggerImpl trigger = trigger(command, job);
        call(command, "trigger", () -> {
          if (job.isDurable()) {
            scheduler.scheduleJob(job, Collections.singleton(trigger), true); // A sibling may have stored the job already.
          } else {
            scheduler.scheduleJob(job, trigger);
          }
          return "ok";
        });
        break;
      case "unschedule":
        call(command, "trigger", () -> scheduler.unscheduleJob(key(command)) ? "ok" : "absent");
        break;
      case "pause":
        call(command, "group", () -> {
          scheduler.pauseTriggers(GroupMatcher.triggerGroupEquals(command.text("group")));
          return "ok";
        });
        break;
      case "resume":
        call(command, "group", () -> {
          scheduler.resumeTriggers(GroupMatcher.triggerGroupEquals(command.text("group")));
          return "ok";
        });
        break;
      default:
        throw new IllegalArgumentException("unknown command " + command.verb);
    }
  }

  void finish() throws InterruptedException {
    threads.shutdown();
    threads.awaitTermination(1, TimeUnit.DAYS); // It is for the harness to give up on a stop.
  }

  private void call(Command command, String subject, Callable<String> action) {
    String id = command.text("id");
    Journal.write("call", id + ' ' + command.verb + ' ' + command.text(subject));
    threads.execute(() -> {
      String outcome = "unknown"; // Quartz does not say whether a call failed before its COMMIT or in it.
      try {
        outcome = action.call();
      } catch (Exception e) {
        System.err.println(command.verb + " failed: " + e);
      }
      Journal.write("return", id + ' ' + outcome);
    });
  }

  private static TriggerKey key(Command command) {
    return new TriggerKey(command.text("trigger"), command.text("group"));
  }

  private static JobDetail job(Command command) {
    JobBuilder job = JobBuilder.newJob(command.flag("nonconcurrent") ? SerialWork.class : Work.class)
        .withIdentity(command.text("job"), command.text("group"))
        .storeDurably(command.number("siblings") > 1)
        .requestRecovery(command.flag("recover"));
    long micros = Math.round(command.number("work_ms") * 1000);
    if (micros > 0) {
      job.usingJobData(Work.MICROS, Long.toString(micros));
    }
    for (String flag : Arrays.asList(Work.FAIL, Work.CONNECTION)) {
      if (command.flag(flag)) {
        job.usingJobData(flag, "true");
      }
    }
    char[] payload = new char[(int) command.number("data_bytes")];
    if (payload.length > 0) {
      Arrays.fill(payload, 'x');
      job.usingJobData(Work.PAYLOAD, new String(payload));
    }
    return job.build();
  }

  private static SimpleTriggerImpl trigger(Command command, JobDetail job) {
    SimpleTriggerImpl trigger = new SimpleTriggerImpl();
    trigger.setKey(key(command));
    trigger.setJobKey(job.getKey());
    trigger.setStartTime(new Date((long) command.number("at_ms")));
    trigger.setEndTime(new Date((long) command.number("end_ms")));
    trigger.setPriority((int) command.number("priority"));
    trigger.setMisfireInstruction(MISFIRE_RULES.indexOf(command.text("misfire")) - 1);
    return trigger;
  }
}
