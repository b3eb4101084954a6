package brisktok;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * All that is known of one input's tokens, with an item for each token. It holds no native memory.
 *
 * @param attentionMask zero for padding, and one for the rest
 * @param specialTokensMask one for padding and for the template's tokens
 * @param wordIds which word of its text each token is from, or -1
 * @param sequenceIds which text of a pair each token is from, or -1
 * @param spans each token's place in its own text. It is empty for padding and the template's.
 * @param tokens each token as the vocabulary spells it
 * @param overflowing the windows that truncation cut off
 */
public record Encoding(
    int[] ids,
    int[] typeIds,
    int[] attentionMask,
    int[] specialTokensMask,
    int[] wordIds,
    int[] sequenceIds,
    List<Span> spans,
    List<String> tokens,
    List<Encoding> overflowing) {

  /** The number of tokens, padding included. */
  public int size() {
    return ids.length;
  }

  static Encoding of(Object[] parts) {
    int[] places = (int[]) parts[6];
    return new Encoding(
        (int[]) parts[0],
        (int[]) parts[1],
        (int[]) parts[2],
        (int[]) parts[3],
        (int[]) parts[4],
        (int[]) parts[5],
        IntStream.range(0, places.length / 2)
            .mapToObj(i -> new Span(places[2 * i], places[2 * i + 1]))
            .toList(),
        split((String) parts[7], (int[]) parts[8]),
        all((Object[]) parts[9]));
  }

  static List<Encoding> all(Object[] rows) {
    return Arrays.stream(rows).map(row -> of((Object[]) row)).toList();
  }

  private static List<String> split(String joined, int[] lengths) {
    var tokens = new String[lengths.length];
    int start = 0;
    for (int i = 0; i < tokens.length; i++) {
      tokens[i] = joined.substring(start, start + lengths[i]);
      start += lengths[i];
    }
    return List.of(tokens);
  }
}
