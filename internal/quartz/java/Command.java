package qbench;

import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;

/** One line of standard input: a verb, a space, and URL-encoded arguments. */
final class Command {
  final String verb;
  private final Map<String, String> arguments = new HashMap<>();

  Command(BufferedReader in) throws IOException {
    String line = in.readLine();
    if (line == null) {
      throw new EOFException("standard input ended before stop");
    }
    String[] words = line.split("[ &]");
    verb = words[0];
    for (int i = 1; i < words.length; i++) {
      String[] pair = words[i].split("=", 2);
      arguments.put(URLDecoder.decode(pair[0], "UTF-8"), URLDecoder.decode(pair[1], "UTF-8"));
    }
  }

  String text(String name) {
    String value = arguments.get(name);
    if (value == null) {
      throw new IllegalArgumentException(verb + " needs " + name);
    }
    return value;
  }

  double number(String name) {
    return Double.parseDouble(text(name));
  }

  boolean flag(String name) {
    return "true".equals(arguments.get(name));
  }

  /** Returns the arguments whose names begin with the prefix, without it. */
  Properties under(String prefix) {
    Properties found = new Properties();
    arguments.forEach((name, value) -> {
      if (name.startsWith(prefix)) {
        found.setProperty(name.substring(prefix.length()), value);
      }
    });
    return found;
  }
}
