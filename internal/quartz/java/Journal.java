package qbench;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;

/** The node's standard output. Each line is one system call, so that a kill cannot take it back. */
final class Journal {
  private static final FileOutputStream OUT = new FileOutputStream(FileDescriptor.out);

  private Journal() {}

  /** Microseconds on the monotonic clock that all processes share. */
  static long now() {
    return System.nanoTime() / 1000;
  }

  /** Reads the clock under the lock, which keeps the lines in time order. */
  static synchronized void write(String kind, String fields) {
    String line = kind + ' ' + now() + (fields.isEmpty() ? "" : " ") + fields + '\n';
    try {
      OUT.write(line.getBytes(StandardCharsets.UTF_8));
    } catch (IOException e) {
      Node.die(e); // Nothing may happen unrecorded.
    }
  }

  /** Keeps the lock, so that no other thread can write after the last line. */
  static synchronized void stopAndExit() {
    write("stopped", "");
    Runtime.getRuntime().halt(0);
  }

  static String outcome(boolean ok) {
    return ok ? "ok" : "failed";
  }

  /** Makes an instance id, which may be any text, fit into one field. */
  static String word(String text) {
    return text.replaceAll("[\\x00-\\x20\\x7f]", "_");
  }
}
