package qbench;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import org.quartz.Job;
import org.quartz.JobDataMap;
import org.quartz.JobExecutionContext;
import org.quartz.JobExecutionException;

/** The job. What it does is in its data. */
public class Work implements Job {
  static final String MICROS = "work_us";
  static final String FAIL = "fail";
  static final String CONNECTION = "connection";
  static final String PAYLOAD = "payload";

  @Override
  public void execute(JobExecutionContext context) throws JobExecutionException {
    Occurrence occurrence = new Occurrence(context.getTrigger(), context.getScheduledFireTime());
    JobDataMap data = context.getJobDetail().getJobDataMap();
    Journal.write("start", occurrence.name + occurrence.failed);
    boolean ok = false;
    try (Connection held = data.containsKey(CONNECTION) ? Pool.take() : null) {
      if (data.containsKey(MICROS)) {
        TimeUnit.MICROSECONDS.sleep(Long.parseLong(data.getString(MICROS)));
      }
      if (data.containsKey(FAIL)) {
        throw new JobExecutionException("this job is meant to fail");
      }
      ok = true;
    } catch (SQLException | InterruptedException e) {
      throw new JobExecutionException(e);
    } finally {
      Completions.open(context.getFireInstanceId());
      Journal.write("end", occurrence.name + ' ' + Journal.outcome(ok) + occurrence.failed);
    }
  }
}
