import java.io.FileInputStream;
import java.util.Properties;
import org.quartz.impl.StdSchedulerFactory;

/** Prints, for each file, whether Quartz builds a scheduler from it. Nothing connects before a scheduler is started. */
public class Starts {
    public static void main(String[] files) throws Exception {
        for (String file : files) {
            Properties properties = new Properties();
            properties.load(new FileInputStream(file));
            properties.setProperty("org.quartz.scheduler.instanceName", file);
            try {
                new StdSchedulerFactory(properties).getScheduler();
                System.out.println("starts");
            } catch (Exception e) {
                System.out.println("refuses");
            }
        }
        Runtime.getRuntime().halt(0);
    }
}
