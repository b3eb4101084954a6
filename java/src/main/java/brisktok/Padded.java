package brisktok;

/** A model's inputs: arrays of {@code rows} by {@code width}, row after row. */
public record Padded(int rows, int width, long[] ids, long[] typeIds, long[] attentionMask) {
  static Padded of(Object[] parts) {
    int[] shape = (int[]) parts[0];
    return new Padded(shape[0], shape[1], (long[]) parts[1], (long[]) parts[2], (long[]) parts[3]);
  }
}
