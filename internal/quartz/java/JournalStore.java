package qbench;

import java.sql.Connection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.quartz.JobDetail;
import org.quartz.JobPersistenceException;
import org.quartz.SchedulerException;
import org.quartz.Trigger.CompletedExecutionInstruction;
import org.quartz.impl.jdbcjobstore.JobStoreTX;
import org.quartz.spi.OperableTrigger;
import org.quartz.spi.TriggerFiredBundle;

/** Quartz's own JobStoreTX, observed. It adds no statement and changes no decision. */
public final class JournalStore extends JobStoreTX {
  /** Quartz makes the store itself, and has no getter for it. */
  private static JournalStore made;

  /** The recovery triggers that this thread's check-in has stored, by failed instance. */
  private final ThreadLocal<Map<String, Integer>> requeued = ThreadLocal.withInitial(HashMap::new);
  private boolean joined;
  private volatile boolean stopping;

  public JournalStore() {
    made = this;
  }

  /**
   * Begins to check in before the scheduler starts. Starting it and standing by would let one acquisition through,
   * and a second start during an empty one goes unnoticed for a whole idle wait.
   */
  static void joinCluster() throws SchedulerException {
    made.schedulerStarted();
  }

  @Override
  public void schedulerStarted() throws SchedulerException {
    if (!joined) {
      joined = true;
      super.schedulerStarted();
    }
  }

  /** The counter goes beneath Quartz's own wrapper, which it must find outermost to restore the connection's settings. */
  @Override
  protected Connection getAttributeRestoringConnection(Connection connection) {
    return super.getAttributeRestoringConnection(Statements.counting(connection));
  }

  @Override
  public List<OperableTrigger> acquireNextTriggers(long noLaterThan, int most, long window) throws JobPersistenceException {
    long began = Journal.now();
    List<OperableTrigger> acquired = null;
    try {
      acquired = super.acquireNextTriggers(noLaterThan, most, window);
      return acquired;
    } finally {
      Journal.write("acquire", (Journal.now() - began) + (acquired == null ? " 0 failed" : " " + acquired.size() + " ok"));
    }
  }

  /** This is the claim: acquiring only reserves a trigger, and firing moves it on. */
  @Override
  protected TriggerFiredBundle triggerFired(Connection connection, OperableTrigger trigger) throws JobPersistenceException {
    TriggerFiredBundle fired = super.triggerFired(connection, trigger);
    if (fired != null) {
      Occurrence occurrence = new Occurrence(trigger, fired.getScheduledFireTime());
      Journal.write("claim", occurrence.name + occurrence.failed);
    }
    return fired;
  }

  /** Quartz repeats a completion until it commits. */
  @Override
  public void triggeredJobComplete(OperableTrigger trigger, JobDetail job, CompletedExecutionInstruction instruction) {
    super.triggeredJobComplete(trigger, job, instruction);
    Completions.committed(trigger.getFireInstanceId());
  }

  @Override
  protected void storeTrigger(Connection connection, OperableTrigger trigger, JobDetail job, boolean replace, String state,
      boolean force, boolean recovering) throws JobPersistenceException {
    if (!replace && Occurrence.isRecovery(trigger)) {
      Occurrence.keepFirstTrigger(trigger);
      requeued.get().merge(Occurrence.failedInstance(trigger), 1, Integer::sum);
    }
    Misfires.storing(trigger);
    super.storeTrigger(connection, trigger, job, replace, state, force, recovering);
  }

  @Override
  protected boolean doCheckin() throws JobPersistenceException {
    boolean ok = false;
    try {
      boolean recovered = super.doCheckin();
      ok = true;
      requeued.get().forEach((instance, fires) -> Journal.write("requeue", instance + ' ' + fires));
      return recovered;
    } finally {
      requeued.remove();
      if (ok || !stopping) { // A shutdown interrupts the check-in under way.
        Journal.write("checkin", Journal.outcome(ok));
      }
    }
  }

  /** Without clustering, this is the only time that a node reports to the database. */
  @Override
  protected void recoverJobs() throws JobPersistenceException {
    super.recoverJobs();
    Journal.write("checkin", "ok");
  }

  @Override
  public void shutdown() {
    stopping = true;
    super.shutdown();
  }
}
