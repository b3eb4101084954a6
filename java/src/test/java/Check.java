import java.util.Arrays;
import java.util.Objects;

/** Assertions, so that the tests need no library. */
final class Check {
  static void same(Object actual, Object expected) {
    if (!Objects.deepEquals(actual, expected)) {
      throw new AssertionError("actual, expected: " + Arrays.deepToString(array(actual, expected)));
    }
  }

  static <T extends Throwable> T fails(Class<T> type, String words, Runnable call) {
    try {
      call.run();
    } catch (RuntimeException error) {
      if (type.isInstance(error) && String.valueOf(error.getMessage()).contains(words)) {
        return type.cast(error);
      }
      throw error;
    }
    throw new AssertionError("no " + type.getName());
  }

  static int[] ints(int... items) {
    return items;
  }

  private static Object[] array(Object... items) {
    return items;
  }
}
