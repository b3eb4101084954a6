package brisktok;

import java.util.function.Consumer;

/** How a text is cut into chunks. Each method gives a changed copy. */
public final class ChunkOptions {
  private int maxTokens = Arguments.UNSET;
  private int overlap;
  private boolean markdown;
  private boolean addSpecialTokens = true;

  /** The defaults. */
  public ChunkOptions() {}

  /** The most tokens in a chunk. By default it is the length that the model reads. */
  public ChunkOptions maxTokens(int value) {
    return with(copy -> copy.maxTokens = Arguments.notNegative(value, "maxTokens"));
  }

  /** The most tokens that a chunk shares with the one before. */
  public ChunkOptions overlap(int value) {
    return with(copy -> copy.overlap = Arguments.notNegative(value, "overlap"));
  }

  /** Whether to prefer headings, and keep code blocks, tables and list items whole if they fit. */
  public ChunkOptions markdown(boolean value) {
    return with(copy -> copy.markdown = value);
  }

  /** Whether the template's special tokens count, as they do by default. */
  public ChunkOptions addSpecialTokens(boolean value) {
    return with(copy -> copy.addSpecialTokens = value);
  }

  int[] apply(long tokenizer, String text) {
    return Native.chunk(tokenizer, text, maxTokens, overlap, markdown, addSpecialTokens);
  }

  private ChunkOptions with(Consumer<ChunkOptions> change) {
    var copy = new ChunkOptions();
    copy.maxTokens = maxTokens;
    copy.overlap = overlap;
    copy.markdown = markdown;
    copy.addSpecialTokens = addSpecialTokens;
    change.accept(copy);
    return copy;
  }
}
