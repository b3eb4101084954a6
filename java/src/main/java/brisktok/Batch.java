package brisktok;

import java.nio.IntBuffer;
import java.util.Arrays;

/** The ids of many texts. They lie in a few large arrays, which the collector needn't move. */
public final class Batch {
  private final int[][] arrays;
  private final int[] starts;
  private final int[] ends;

  Batch(int rows) {
    arrays = new int[rows][];
    starts = new int[rows];
    ends = new int[rows];
  }

  /** The number of rows. */
  public int size() {
    return arrays.length;
  }

  /** A copy of one row's ids. */
  public int[] row(int index) {
    return Arrays.copyOfRange(arrays[index], starts[index], ends[index]);
  }

  /** One row's ids, without a copy. */
  public IntBuffer view(int index) {
    return IntBuffer.wrap(arrays[index]).slice(starts[index], ends[index] - starts[index]);
  }

  /** Records rows from {@code first} on, whose {@code places} count from {@code offset}. */
  void place(int first, int[] array, int offset, int[] places) {
    for (int i = 0; i + 1 < places.length; i++) {
      arrays[first + i] = array;
      starts[first + i] = offset + places[i];
      ends[first + i] = offset + places[i + 1];
    }
  }
}
