package brisktok;

/**
 * A conversation's ids, and for each whether the model would have generated it. That mask is empty
 * unless {@link ChatOptions#assistantMask} asked for it.
 */
public record Chat(int[] ids, boolean[] assistant) {
  static Chat of(Object[] parts) {
    byte[] flags = (byte[]) parts[1];
    var assistant = new boolean[flags.length];
    for (int i = 0; i < flags.length; i++) {
      assistant[i] = flags[i] != 0;
    }
    return new Chat((int[]) parts[0], assistant);
  }
}
