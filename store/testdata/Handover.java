import static org.quartz.CalendarIntervalScheduleBuilder.calendarIntervalSchedule;
import static org.quartz.CronScheduleBuilder.cronSchedule;
import static org.quartz.DailyTimeIntervalScheduleBuilder.dailyTimeIntervalSchedule;
import static org.quartz.SimpleScheduleBuilder.simpleSchedule;

import com.zaxxer.hikari.HikariDataSource;
import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import java.util.Properties;
import java.util.TimeZone;
import java.util.concurrent.locks.LockSupport;
import org.quartz.*;
import org.quartz.impl.StdSchedulerFactory;
import org.quartz.utils.ConnectionProvider;
import org.quartz.utils.DBConnectionManager;

/**
 * A Quartz node for handover_test.go, which says what it prints. Standard input has the JDBC URL and properties.
 * The arguments are the instance id, the hold file, and "schedule" if this node is to add the jobs.
 */
public class Handover {
  static final String AWKWARD = " a=b:#\\\né名😀";
  static File holdFile;

  public static class Work implements Job {
    @Override
    public void execute(JobExecutionContext context) throws JobExecutionException {
      JobDataMap data = context.getMergedJobDataMap();
      String trigger = context.getTrigger().getKey().toString();
      String scheduled = Long.toString(context.getScheduledFireTime().getTime());
      if (context.isRecovering()) {
        trigger = data.getString(Scheduler.FAILED_JOB_ORIGINAL_TRIGGER_GROUP) + "." + data.getString(Scheduler.FAILED_JOB_ORIGINAL_TRIGGER_NAME);
        scheduled = data.getString(Scheduler.FAILED_JOB_ORIGINAL_TRIGGER_SCHEDULED_FIRETIME_IN_MILLISECONDS);
      }
      byte[] seen = (data.getString("job") + data.getString("trigger")).getBytes(StandardCharsets.UTF_8);
      int count = Integer.parseInt(data.getString("count"));
      String run = String.join(" ", trigger, scheduled, "" + context.isRecovering(), "" + count, Base64.getEncoder().encodeToString(seen));
      if (holdFile.exists()) {
        System.out.println("held " + run);
        while (true) {
          LockSupport.park();
        }
      }
      context.getJobDetail().getJobDataMap().put("count", "" + (count + 1));
      System.out.println("done " + run);
    }
  }

  @DisallowConcurrentExecution
  @PersistJobDataAfterExecution
  public static class Count extends Work {}

  public static void main(String[] arguments) throws Exception {
    holdFile = new File(arguments[1]);
    String url = connect();
    Scheduler text = scheduler("text", arguments[0], url);
    Scheduler serialized = scheduler("serialized", arguments[0], url);
    if (List.of(arguments).contains("schedule")) {
      // Every period divides six seconds, so each trigger first fires at its start.
      var start = new Date(System.currentTimeMillis() / 6000 * 6000);
      var simple = simpleSchedule().withIntervalInMilliseconds(1500).repeatForever().withMisfireHandlingInstructionIgnoreMisfires();
      add(text, "simple", Work.class, start, simple);
      add(text, "cron", Work.class, start,
          cronSchedule("0/3 * * * * ?").inTimeZone(TimeZone.getTimeZone("Asia/Kolkata")).withMisfireHandlingInstructionIgnoreMisfires());
      add(text, "calendar", Work.class, start, calendarIntervalSchedule().withIntervalInSeconds(2).withMisfireHandlingInstructionIgnoreMisfires());
      add(text, "daily", Work.class, start, dailyTimeIntervalSchedule().withIntervalInSeconds(3).withMisfireHandlingInstructionIgnoreMisfires());
      add(text, "counter", Count.class, start, simple);
      add(serialized, "simple", Work.class, start, simple);
    }
    text.start();
    serialized.start();
  }

  static String connect() throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var pool = new HikariDataSource();
    pool.setJdbcUrl(input.readLine());
    pool.setMinimumIdle(1);
    input.lines().map(line -> line.split("=", 2)).forEach(pair -> pool.addDataSourceProperty(pair[0], pair[1]));
    DBConnectionManager.getInstance().addConnectionProvider("db", new ConnectionProvider() {
      public Connection getConnection() throws SQLException {
        return pool.getConnection();
      }

      public void initialize() {}

      public void shutdown() {}
    });
    return pool.getJdbcUrl();
  }

  static Scheduler scheduler(String cluster, String instance, String url) throws SchedulerException {
    String store = "org.quartz.impl.jdbcjobstore.";
    var settings = new Properties();
    for (String setting : List.of(
        "scheduler.instanceName=" + cluster, "scheduler.instanceId=" + instance, "scheduler.idleWaitTime=1000", "threadPool.threadCount=40",
        "jobStore.class=" + store + "JobStoreTX", "jobStore.dataSource=db", "jobStore.isClustered=true",
        "jobStore.driverDelegateClass=" + store + (url.startsWith("jdbc:postgresql:") ? "PostgreSQLDelegate" : "StdJDBCDelegate"),
        "jobStore.clusterCheckinInterval=500", "jobStore.acquireTriggersWithinLock=true", "jobStore.useProperties=" + cluster.equals("text"))) {
      String[] pair = setting.split("=");
      settings.put("org.quartz." + pair[0], pair[1]);
    }
    return new StdSchedulerFactory(settings).getScheduler();
  }

  /** The group of the job and its trigger is the cluster's name. */
  static void add(Scheduler to, String name, Class<? extends Job> type, Date start, ScheduleBuilder<?> schedule) throws SchedulerException {
    String group = to.getSchedulerName();
    to.scheduleJob(
        JobBuilder.newJob(type).withIdentity(name, group).requestRecovery().usingJobData("job", name + AWKWARD).usingJobData("count", "0").build(),
        TriggerBuilder.newTrigger().withIdentity(name, group).startAt(start).withSchedule(schedule).usingJobData("trigger", AWKWARD + name).build());
  }
}
