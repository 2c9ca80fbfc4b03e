package qbench;

import java.util.Date;
import org.quartz.JobDataMap;
import org.quartz.Scheduler;
import org.quartz.Trigger;

/** A fire as the journal names it. A recovery trigger stands for the occurrence that it runs again. */
final class Occurrence {
  private static final String FIRST_TRIGGER = "qbench.trigger";

  /** The trigger and the scheduled time. */
  final String name;
  /** A space and the failed instance for a recovery, and otherwise empty. */
  final String failed;

  Occurrence(Trigger trigger, Date scheduled) {
    boolean recovery = isRecovery(trigger);
    String original = recovery ? trigger.getJobDataMap().getString(Scheduler.FAILED_JOB_ORIGINAL_TRIGGER_NAME) : trigger.getKey().getName();
    name = original + ' ' + scheduled.getTime();
    failed = recovery ? ' ' + failedInstance(trigger) : "";
  }

  static boolean isRecovery(Trigger trigger) {
    return Scheduler.DEFAULT_RECOVERY_GROUP.equals(trigger.getKey().getGroup());
  }

  /** Quartz names a recovery trigger recover_INSTANCE_NUMBER. */
  static String failedInstance(Trigger recovery) {
    String name = recovery.getKey().getName();
    return Journal.word(name.substring(name.indexOf('_') + 1, name.lastIndexOf('_')));
  }

  /** When a recovery is itself recovered, Quartz copies its data but overwrites the first trigger's name. */
  static void keepFirstTrigger(Trigger recovery) {
    JobDataMap data = recovery.getJobDataMap();
    if (data.containsKey(FIRST_TRIGGER)) {
      data.put(Scheduler.FAILED_JOB_ORIGINAL_TRIGGER_NAME, data.getString(FIRST_TRIGGER));
    } else {
      data.put(FIRST_TRIGGER, data.getString(Scheduler.FAILED_JOB_ORIGINAL_TRIGGER_NAME));
    }
  }
}
