package qbench;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.Statement;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Counts the statements, commits and rollbacks that Quartz asks of a connection. */
final class Statements implements InvocationHandler {
  private static final AtomicLong SENT = new AtomicLong();

  private final Object target;

  private Statements(Object target) {
    this.target = target;
  }

  static Connection counting(Connection connection) {
    return (Connection) counting(Connection.class, connection);
  }

  private static Object counting(Class<?> type, Object target) {
    return Proxy.newProxyInstance(Statements.class.getClassLoader(), new Class<?>[] {type}, new Statements(target));
  }

  static void startReporting() {
    Executors.newSingleThreadScheduledExecutor().scheduleAtFixedRate(Statements::report, 0, 100, TimeUnit.MILLISECONDS);
  }

  /** Journals those sent since it last did. */
  static synchronized void report() {
    long sent = SENT.getAndSet(0);
    if (sent > 0) {
      Journal.write("statements", Long.toString(sent));
    }
  }

  @Override
  public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    switch (method.getName()) {
      case "execute":
      case "executeQuery":
      case "executeUpdate":
      case "executeLargeUpdate":
      case "addBatch":
      case "commit":
      case "rollback":
        SENT.incrementAndGet();
        break;
      default:
    }
    try {
      Object result = method.invoke(target, arguments);
      return result instanceof Statement ? counting(method.getReturnType(), result) : result;
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }
}
