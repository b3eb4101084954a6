package brisktok;

import java.util.List;

/** Checks of arguments, before they reach native code. */
final class Arguments {
  /** Stands for a number that wasn't set. */
  static final int UNSET = -1;

  private Arguments() {}

  static int notNegative(int number, String name) {
    if (number < 0) {
      throw new IllegalArgumentException(name + " can't be negative, and is " + number);
    }
    return number;
  }

  /** It refuses null items. */
  static String[] array(List<String> strings) {
    return List.copyOf(strings).toArray(String[]::new);
  }

  static String[] pairsOf(String[] texts, List<String> pairs) {
    if (pairs == null) {
      return null;
    }
    String[] seconds = array(pairs);
    if (seconds.length != texts.length) {
      throw new IllegalArgumentException(
          "there are " + texts.length + " texts, but " + seconds.length + " pairs");
    }
    return seconds;
  }
}
