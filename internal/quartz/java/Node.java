package qbench;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.impl.StdSchedulerFactory;

/** One Quartz scheduler that speaks qbench's node protocol. It keeps to Java 8, and to the API of Quartz 2.3 to 2.5. */
public final class Node {
  private Node() {}

  public static void main(String[] unused) {
    System.setOut(System.err); // Standard output is the journal's alone.
    try {
      serve(new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)));
    } catch (Exception | LinkageError e) {
      die(e);
    }
  }

  /** Ends the log with the cause on one line, which the harness quotes. */
  static void die(Throwable cause) {
    cause.printStackTrace();
    System.err.println(String.valueOf(cause).replaceAll("\\s+", " "));
    Runtime.getRuntime().halt(1);
  }

  private static void serve(BufferedReader in) throws Exception {
    Clock clock = new Clock();
    Scheduler scheduler = start(new Command(in));
    Statements.startReporting();
    Calls calls = new Calls(scheduler);
    for (Command command = new Command(in); !command.verb.equals("stop"); command = new Command(in)) {
      switch (command.verb) {
        case "run":
          scheduler.start();
          break;
        case "clock":
          clock.set(command.number("offset_ms"), command.number("drift"));
          break;
        case "hold":
          Pool.hold(command.flag("on"));
          break;
        default:
          calls.make(command);
      }
    }
    Pool.hold(false);
    calls.finish();
    scheduler.shutdown(true);
    Statements.report();
    Journal.stopAndExit();
  }

  /** Returns a scheduler that checks in, but has not started. */
  private static Scheduler start(Command configure) throws ReflectiveOperationException, SQLException, SchedulerException, InterruptedException {
    Connector.configure(configure);
    awaitDatabase();
    Properties properties = configure.under("quartz.");
    Pool.configure(properties.getProperty("org.quartz.jobStore.dataSource"), (int) configure.number("pool"));
    Scheduler scheduler = new StdSchedulerFactory(properties).getScheduler();
    scheduler.getListenerManager().addTriggerListener(new Misfires());
    Journal.write("ready", Journal.word(scheduler.getSchedulerInstanceId()));
    JournalStore.joinCluster();
    return scheduler;
  }

  /** Lets a node that starts during an outage wait it out. A pool would hide why it cannot connect. */
  private static void awaitDatabase() throws SQLException, InterruptedException {
    for (long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1); ; Thread.sleep(200)) {
      try {
        Connector.open().close();
        return;
      } catch (SQLException e) {
        boolean refusedLogin = e.getSQLState() != null && e.getSQLState().startsWith("28");
        if (refusedLogin || System.nanoTime() > deadline) {
          throw e;
        }
        System.err.println("cannot connect yet: " + e);
      }
    }
  }
}
