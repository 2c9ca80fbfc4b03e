package qbench;

import java.util.LinkedHashMap;
import java.util.Map;

/** Tells the checker up to which moment every run that ended has lost its fired row. */
final class Completions {
  /** When each run ended whose completion is still to commit, oldest first, by its fired row's id. */
  private static final Map<String, Long> OPEN = new LinkedHashMap<>();

  private Completions() {}

  /** Must precede the run's end line. */
  static synchronized void open(String fire) {
    OPEN.put(fire, Journal.now());
  }

  static void committed(String fire) {
    Journal.write("completed", Long.toString(close(fire)));
  }

  private static synchronized long close(String fire) {
    OPEN.remove(fire);
    return OPEN.isEmpty() ? Journal.now() : OPEN.values().iterator().next();
  }
}
