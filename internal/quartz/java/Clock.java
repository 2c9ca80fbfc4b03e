package qbench;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.util.Locale;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Moves this JVM's wall clock, through the file that libfaketime reads once a second. */
final class Clock {
  private final String file = System.getenv("FAKETIME_TIMESTAMP_FILE");
  private boolean ticking;
  private double offsetMillis;
  private double drift;
  private long sinceNanos;

  /** The library leaves its shared memory behind when it is killed, and needs no name for it once loaded. */
  Clock() throws IOException {
    if (file != null) {
      Path pid = Files.readSymbolicLink(Paths.get("/proc/self"));
      Files.deleteIfExists(Paths.get("/dev/shm/faketime_shm_" + pid));
      Files.deleteIfExists(Paths.get("/dev/shm/sem.faketime_sem_" + pid));
    }
  }

  synchronized void set(double offsetMillis, double drift) {
    if (file == null) {
      throw new IllegalStateException("clock needs a JVM that was started with libfaketime");
    }
    this.offsetMillis = offsetMillis;
    this.drift = drift;
    sinceNanos = System.nanoTime();
    if (!ticking) {
      ticking = true;
      Executors.newSingleThreadScheduledExecutor().scheduleWithFixedDelay(this::tick, 0, 100, TimeUnit.MILLISECONDS);
    }
  }

  /** Reports the clock that Quartz sees, not the one that was asked for. */
  private synchronized void tick() {
    double seconds = offsetMillis / 1e3 + drift * (System.nanoTime() - sinceNanos) / 1e9;
    try {
      Path next = Files.write(Paths.get(file + ".next"), String.format(Locale.ROOT, "%+.3f%n", seconds).getBytes(StandardCharsets.US_ASCII));
      Files.move(next, Paths.get(file), StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      Node.die(e);
    }
    Journal.write("clock", Long.toString(System.currentTimeMillis()));
  }
}
