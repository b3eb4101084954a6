package brisktok;

/** A failure of loading, encoding or decoding. The message has the place, cause and remedy. */
public final class TokenizerException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** What sort of thing went wrong. */
  public enum Kind {
    /** A file can't be read. */
    IO,
    /** A tokenizer's file is damaged, or contradicts its partner. */
    MALFORMED,
    /** The file or request is valid, but can't be honoured exactly. */
    UNSUPPORTED,
    /** An option or a text is wrong. */
    INVALID_INPUT,
    /** The input is past a stated limit. */
    LIMIT_EXCEEDED,
    /** A fault in brisktok. Please report it. */
    INTERNAL
  }

  private final Kind kind;

  /** The native library calls this. */
  private TokenizerException(String kind, String message) {
    super(message);
    this.kind = Kind.valueOf(kind);
  }

  /** What sort of thing went wrong. */
  public Kind kind() {
    return kind;
  }
}
