package brisktok;

import java.util.Arrays;

/**
 * Options for one call, with transformers' names and meanings. By default special tokens are added
 * and nothing is cut, whatever the tokenizer's file says. Each method gives a changed copy.
 */
public final class EncodeOptions {
  /** How an input is cut to the maximum length: not at all, or which text of a pair. */
  public enum Truncation {
    OFF,
    LONGEST_FIRST,
    ONLY_FIRST,
    ONLY_SECOND
  }

  /** The length that rows are padded to. */
  public enum Padding {
    OFF,
    LONGEST,
    MAX_LENGTH
  }

  /** An end of a row. */
  public enum Side {
    LEFT,
    RIGHT
  }

  /** rust/jni/src/options.rs has the order of these, and of the enums above. */
  private enum Slot {
    ADD_SPECIAL_TOKENS,
    SPLIT_SPECIAL_TOKENS,
    MAX_LENGTH,
    TRUNCATION,
    TRUNCATION_SIDE,
    STRIDE,
    PADDING,
    PAD_TO_MULTIPLE_OF,
    PADDING_SIDE,
    PAD_ID
  }

  static final EncodeOptions DEFAULT = new EncodeOptions();

  private final int[] slots;

  /** The defaults. */
  public EncodeOptions() {
    this(Arrays.stream(Slot.values()).mapToInt(slot -> Arguments.UNSET).toArray());
  }

  private EncodeOptions(int[] slots) {
    this.slots = slots;
  }

  /** Whether the model's template puts its tokens around the text. */
  public EncodeOptions addSpecialTokens(boolean value) {
    return with(Slot.ADD_SPECIAL_TOKENS, value ? 1 : 0);
  }

  /** Whether special tokens in the text are ordinary text, as they should be in untrusted text. */
  public EncodeOptions splitSpecialTokens(boolean value) {
    return with(Slot.SPLIT_SPECIAL_TOKENS, value ? 1 : 0);
  }

  /** The most tokens in a row. It turns truncation on, unless padding is {@code MAX_LENGTH}. */
  public EncodeOptions maxLength(int value) {
    return with(Slot.MAX_LENGTH, Arguments.notNegative(value, "maxLength"));
  }

  /** Cuts to {@link #maxLength}, or else to the model's length. */
  public EncodeOptions truncation(Truncation value) {
    return with(Slot.TRUNCATION, value.ordinal());
  }

  /** The end that is cut off. By default it is the model's, or else the right. */
  public EncodeOptions truncationSide(Side value) {
    return with(Slot.TRUNCATION_SIDE, value.ordinal());
  }

  /** The tokens that each overflow window shares with the one before. */
  public EncodeOptions stride(int value) {
    return with(Slot.STRIDE, Arguments.notNegative(value, "stride"));
  }

  /** The length that rows are padded to. */
  public EncodeOptions padding(Padding value) {
    return with(Slot.PADDING, value.ordinal());
  }

  /** Rounds the padded length up. */
  public EncodeOptions padToMultipleOf(int value) {
    return with(Slot.PAD_TO_MULTIPLE_OF, Arguments.notNegative(value, "padToMultipleOf"));
  }

  /** The end that is padded. By default it is the model's, or else the right. */
  public EncodeOptions paddingSide(Side value) {
    return with(Slot.PADDING_SIDE, value.ordinal());
  }

  /** What to pad with, in place of the model's padding token. */
  public EncodeOptions padId(int value) {
    return with(Slot.PAD_ID, Arguments.notNegative(value, "padId"));
  }

  int[] slots() {
    return slots;
  }

  private EncodeOptions with(Slot slot, int value) {
    int[] changed = slots.clone();
    changed[slot.ordinal()] = value;
    return new EncodeOptions(changed);
  }
}
