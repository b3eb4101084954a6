package brisktok;

import java.util.Arrays;

/** A batch's ids end to end, and where each row starts, followed by where the last one ends. */
public record Batch(int[] ids, int[] starts) {
  /** The number of rows. */
  public int size() {
    return starts.length - 1;
  }

  /** A copy of one row's ids. */
  public int[] row(int index) {
    return Arrays.copyOfRange(ids, starts[index], starts[index + 1]);
  }
}
