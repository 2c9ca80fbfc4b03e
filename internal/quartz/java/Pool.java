package qbench;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CountDownLatch;
import org.quartz.utils.DBConnectionManager;

/** Quartz's connection pool, as an application that shares it uses it. */
final class Pool {
  private static volatile String name;
  private static int size;
  private static CountDownLatch release = new CountDownLatch(0);

  private Pool() {}

  static void configure(String dataSource, int connections) {
    name = dataSource;
    size = connections;
  }

  static Connection take() throws SQLException {
    return DBConnectionManager.getInstance().getConnection(name);
  }

  /** Takes every connection, as greedy jobs would, or gives them back. */
  static void hold(boolean on) {
    release.countDown();
    CountDownLatch released = new CountDownLatch(1);
    release = released;
    for (int i = 0; on && i < size; i++) {
      new Thread(() -> holdOne(released)).start();
    }
  }

  private static void holdOne(CountDownLatch released) {
    try (Connection held = take()) {
      released.await();
    } catch (SQLException | InterruptedException e) {
      System.err.println("cannot hold a connection: " + e);
    }
  }
}
