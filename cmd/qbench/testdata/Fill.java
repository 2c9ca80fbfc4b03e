import static org.quartz.JobBuilder.newJob;
import static org.quartz.TriggerBuilder.newTrigger;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Date;
import java.util.Properties;
import java.util.TimeZone;
import java.util.TreeMap;
import org.quartz.*;
import org.quartz.impl.StdSchedulerFactory;
import org.quartz.spi.OperableTrigger;

/**
 * Fills the QRTZ_ tables through Quartz's API with a schedule that peaks at a midnight in Berlin, and prints the fires of
 * the next day's busiest second and of the whole day, as Quartz computes them. Arguments: the start of that day in epoch
 * milliseconds, and a multiple for the triggers. Standard input: the JDBC URL, then its properties.
 */
public class Fill {
  static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");
  static final Properties login = new Properties();
  static final TreeMap<Long, Integer> perSecond = new TreeMap<>();
  static String url;
  static Scheduler scheduler;
  static Date from;
  static int stored;

  public static class Plain implements Job {
    public void execute(JobExecutionContext context) {}
  }

  @DisallowConcurrentExecution
  public static class Serial extends Plain {}

  public static class Connections implements org.quartz.utils.ConnectionProvider {
    public Connection getConnection() throws SQLException { return DriverManager.getConnection(url, login); }
    public void initialize() {}
    public void shutdown() {}
  }

  public static void main(String[] args) throws Exception {
    TimeZone.setDefault(TimeZone.getTimeZone(BERLIN));
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    url = in.readLine();
    in.lines().map(line -> line.split("=", 2)).forEach(pair -> login.put(pair[0], pair[1]));
    Properties p = new Properties();
    p.put("org.quartz.scheduler.instanceName", "billing");
    p.put("org.quartz.threadPool.threadCount", "1");
    p.put("org.quartz.jobStore.class", "org.quartz.impl.jdbcjobstore.JobStoreTX");
    p.put("org.quartz.jobStore.driverDelegateClass", "org.quartz.impl.jdbcjobstore." + (url.contains("postgres") ? "PostgreSQL" : "StdJDBC") + "Delegate");
    p.put("org.quartz.jobStore.dataSource", "db");
    p.put("org.quartz.dataSource.db.connectionProvider.class", Connections.class.getName());
    scheduler = new StdSchedulerFactory(p).getScheduler();

    from = new Date(Long.parseLong(args[0]));
    int n = Integer.parseInt(args[1]);
    ZonedDateTime midnight = Instant.ofEpochMilli(from.getTime()).atZone(BERLIN).toLocalDate().plusDays(1).atStartOfDay(BERLIN);
    Date peak = Date.from(midnight.toInstant());
    add(10 * n, Plain.class, from, 5, CronScheduleBuilder.cronSchedule("0 0 0 * * ?"));
    add(2 * n, Serial.class, from, 9, CronScheduleBuilder.cronSchedule("0/2 * * * * ?").withMisfireHandlingInstructionDoNothing());
    add(n, Plain.class, from, 5, CronScheduleBuilder.cronSchedule("0 30 9 ? * MON-FRI").inTimeZone(TimeZone.getTimeZone("Asia/Tokyo")));
    add(n, Plain.class, new Date(from.getTime() + 250), 5, SimpleScheduleBuilder.repeatSecondlyForever(3));
    add(n, Plain.class, from, 5, SimpleScheduleBuilder.repeatHourlyForever());
    add(n, Plain.class, peak, 1, SimpleScheduleBuilder.repeatSecondlyForTotalCount(2));
    add(n, Plain.class, peak, 5, SimpleScheduleBuilder.simpleSchedule());
    add(2 * n, Plain.class, peak, 5, CalendarIntervalScheduleBuilder.calendarIntervalSchedule().withIntervalInMonths(1));
    add(n, Serial.class, from, 5, CalendarIntervalScheduleBuilder.calendarIntervalSchedule().withIntervalInSeconds(2));
    add(2 * n, Plain.class, from, 5, DailyTimeIntervalScheduleBuilder.dailyTimeIntervalSchedule().withIntervalInSeconds(2)
        .startingDailyAt(new TimeOfDay(0, 0)).endingDailyAt(new TimeOfDay(0, 10)));
    scheduler.shutdown();
    System.out.println(perSecond.values().stream().mapToInt(i -> i).max().getAsInt() + " " + perSecond.values().stream().mapToInt(i -> i).sum());
  }

  static void add(int count, Class<? extends Job> type, Date start, int priority, ScheduleBuilder<?> when) throws SchedulerException {
    java.util.Map<JobDetail, java.util.Set<? extends Trigger>> batch = new java.util.HashMap<>();
    Trigger trigger = null;
    for (int i = 0; i < count; i++) {
      String name = "secret-" + stored++;
      trigger = newTrigger().withIdentity(name, "secret-group").startAt(start).withPriority(priority).withSchedule(when).build();
      batch.put(newJob(type).withIdentity(name, "secret-group").usingJobData("secret-key", "secret-value").requestRecovery(type == Serial.class).build(),
          java.util.Set.of(trigger));
    }
    OperableTrigger copy = (OperableTrigger) ((OperableTrigger) trigger).clone();
    long end = from.getTime() + 86_400_000;
    for (Date fire = copy.computeFirstFireTime(null); fire != null && fire.getTime() < end; copy.triggered(null), fire = copy.getNextFireTime()) {
      perSecond.merge(fire.getTime() / 1000, count, Integer::sum);
    }
    scheduler.scheduleJobs(batch, false);
  }
}
