package brisktok;

import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;

/**
 * What a tokenizer's files say of the model.
 *
 * @param vocabSize the number of tokens, added ones included
 * @param maxLength the most tokens that the model takes
 * @param padId what rows are padded with: the model's padding token, or else its end token
 * @param stopIds the ids that end generation
 * @param assumptions what the files left open, and how it was read. Show these to your user.
 */
public record Metadata(
    int vocabSize,
    OptionalInt maxLength,
    OptionalInt bosId,
    OptionalInt eosId,
    OptionalInt unkId,
    OptionalInt clsId,
    OptionalInt sepId,
    OptionalInt maskId,
    OptionalInt padId,
    List<Integer> specialIds,
    List<Integer> stopIds,
    List<String> assumptions) {

  static Metadata of(Object[] parts) {
    var numbers = Arrays.stream((long[]) parts[0]).mapToObj(Metadata::optional).iterator();
    return new Metadata(
        numbers.next().getAsInt(),
        numbers.next(),
        numbers.next(),
        numbers.next(),
        numbers.next(),
        numbers.next(),
        numbers.next(),
        numbers.next(),
        numbers.next(),
        Arrays.stream((int[]) parts[1]).boxed().toList(),
        Arrays.stream((int[]) parts[2]).boxed().toList(),
        Arrays.stream((Object[]) parts[3]).map(String.class::cast).toList());
  }

  static OptionalInt optional(long number) {
    return number == -1 ? OptionalInt.empty() : OptionalInt.of((int) number);
  }
}
