import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.sql.DriverManager;
import java.util.Properties;

/** Connects with the URL and properties on standard input, and prints the result of a query. */
public class Connect {
  public static void main(String[] arguments) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    String url = input.readLine();
    var properties = new Properties();
    input.lines().map(line -> line.split("=", 2)).forEach(pair -> properties.put(pair[0], pair[1]));
    if (System.getProperty("jdk.net.hosts.file") != null) {
      InetAddress.getLocalHost(); // Quartz needs it for an automatic instance id.
    }
    try (var connection = DriverManager.getConnection(url, properties);
        var result = connection.createStatement().executeQuery(arguments[0])) {
      result.next();
      System.out.print(result.getString(1));
    }
  }
}
