package brisktok;

import java.util.Objects;

/** Options for one conversation. Each method gives a changed copy. */
public final class ChatOptions {
  private String template;
  private String variables = "{}";
  private int maxLength = Arguments.UNSET;
  private boolean addGenerationPrompt;
  private boolean continueFinalMessage;
  private boolean assistantMask;
  private boolean sanitizeControlTokens = true;

  /** The defaults. */
  public ChatOptions() {}

  /** The name of one of the model's templates, or a template's source. */
  public ChatOptions template(String value) {
    var copy = copy();
    copy.template = Objects.requireNonNull(value);
    return copy;
  }

  /** A JSON object of further variables for the template, such as {@code enable_thinking}. */
  public ChatOptions variables(String value) {
    var copy = copy();
    copy.variables = Objects.requireNonNull(value);
    return copy;
  }

  /** The most ids to keep. They are cut on the tokenizer's truncation side. */
  public ChatOptions maxLength(int value) {
    var copy = copy();
    copy.maxLength = Arguments.notNegative(value, "maxLength");
    return copy;
  }

  /** Whether to end with the start of the assistant's turn. */
  public ChatOptions addGenerationPrompt(boolean value) {
    var copy = copy();
    copy.addGenerationPrompt = value;
    return copy;
  }

  /** Whether to end inside the last message's content. */
  public ChatOptions continueFinalMessage(boolean value) {
    var copy = copy();
    copy.continueFinalMessage = value;
    return copy;
  }

  /** Whether to work out which ids the model would have generated. */
  public ChatOptions assistantMask(boolean value) {
    var copy = copy();
    copy.assistantMask = value;
    return copy;
  }

  /** Whether control tokens written in messages stay ordinary text, as they do by default. */
  public ChatOptions sanitizeControlTokens(boolean value) {
    var copy = copy();
    copy.sanitizeControlTokens = value;
    return copy;
  }

  Object apply(long tokenizer, String json, boolean asText) {
    return Native.chat(
        tokenizer,
        Objects.requireNonNull(json),
        template,
        variables,
        maxLength,
        addGenerationPrompt,
        continueFinalMessage,
        assistantMask,
        sanitizeControlTokens,
        asText);
  }

  private ChatOptions copy() {
    var copy = new ChatOptions();
    copy.template = template;
    copy.variables = variables;
    copy.maxLength = maxLength;
    copy.addGenerationPrompt = addGenerationPrompt;
    copy.continueFinalMessage = continueFinalMessage;
    copy.assistantMask = assistantMask;
    copy.sanitizeControlTokens = sanitizeControlTokens;
    return copy;
  }
}
