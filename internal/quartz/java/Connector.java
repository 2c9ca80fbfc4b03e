package qbench;

import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.util.Properties;
import java.util.logging.Logger;

/**
 * The JDBC driver that the pool is given. It connects to the database under test whatever the pool asks for,
 * so no pool ever holds the password, and none can log it.
 */
public final class Connector implements Driver {
  private static volatile Driver driver;
  private static volatile String url;
  private static volatile Properties settings;
  private static volatile Integer isolation;

  static void configure(Command configure) throws ReflectiveOperationException, SQLException {
    driver = (Driver) Class.forName(configure.text("jdbc_driver")).getConstructor().newInstance();
    url = configure.text("jdbc_url");
    settings = configure.under("jdbc.");
    String level = configure.text("isolation");
    isolation = level.isEmpty() ? null : Connection.class.getField(level).getInt(null);
    DriverManager.registerDriver(new Connector());
  }

  static Connection open() throws SQLException {
    Connection connection = driver.connect(url, (Properties) settings.clone());
    if (connection == null) {
      throw new SQLException(driver.getClass().getName() + " does not take this kind of URL");
    }
    if (isolation != null) {
      connection.setTransactionIsolation(isolation);
    }
    return connection;
  }

  @Override
  public Connection connect(String asked, Properties ignored) throws SQLException {
    return acceptsURL(asked) ? open() : null;
  }

  @Override
  public boolean acceptsURL(String asked) {
    return asked.startsWith("jdbc:qbench:");
  }

  @Override
  public DriverPropertyInfo[] getPropertyInfo(String asked, Properties ignored) {
    return new DriverPropertyInfo[0];
  }

  @Override
  public int getMajorVersion() {
    return driver.getMajorVersion();
  }

  @Override
  public int getMinorVersion() {
    return driver.getMinorVersion();
  }

  @Override
  public boolean jdbcCompliant() {
    return driver.jdbcCompliant();
  }

  @Override
  public Logger getParentLogger() {
    return Logger.getGlobal();
  }
}
