package brisktok;

import java.util.Objects;
import java.util.function.Consumer;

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
    return with(copy -> copy.template = Objects.requireNonNull(value));
  }

  /** A JSON object of further variables for the template, such as {@code enable_thinking}. */
  public ChatOptions variables(String value) {
    return with(copy -> copy.variables = Objects.requireNonNull(value));
  }

  /** The most ids to keep. They are cut on the tokenizer's truncation side. */
  public ChatOptions maxLength(int value) {
    return with(copy -> copy.maxLength = Arguments.notNegative(value, "maxLength"));
  }

  /** Whether to end with the start of the assistant's turn. */
  public ChatOptions addGenerationPrompt(boolean value) {
    return with(copy -> copy.addGenerationPrompt = value);
  }

  /** Whether to end inside the last message's content. */
  public ChatOptions continueFinalMessage(boolean value) {
    return with(copy -> copy.continueFinalMessage = value);
  }

  /** Whether to work out which ids the model would have generated. */
  public ChatOptions assistantMask(boolean value) {
    return with(copy -> copy.assistantMask = value);
  }

  /** Whether control tokens written in messages stay ordinary text, as they do by default. */
  public ChatOptions sanitizeControlTokens(boolean value) {
    return with(copy -> copy.sanitizeControlTokens = value);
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

  private ChatOptions with(Consumer<ChatOptions> change) {
    var copy = new ChatOptions();
    copy.template = template;
    copy.variables = variables;
    copy.maxLength = maxLength;
    copy.addGenerationPrompt = addGenerationPrompt;
    copy.continueFinalMessage = continueFinalMessage;
    copy.assistantMask = assistantMask;
    copy.sanitizeControlTokens = sanitizeControlTokens;
    change.accept(copy);
    return copy;
  }
}
