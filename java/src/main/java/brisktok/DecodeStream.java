package brisktok;

import java.util.Objects;

/**
 * Turns ids into text as a model makes them, never giving half a character. It may outlive its
 * tokenizer. Threads that share it take turns.
 */
public final class DecodeStream implements AutoCloseable {
  private final Handle handle;

  DecodeStream(long address) {
    handle = new Handle("DecodeStream", address, Native::freeStream);
  }

  /** Takes the next ids, and gives the text that they complete, which may be empty. */
  public String step(int... ids) {
    return handle.use(stream -> Native.step(stream, Objects.requireNonNull(ids)));
  }

  /** Gives what is still withheld once the ids have ended. */
  public String flush() {
    return handle.use(Native::flush);
  }

  /** Whether a stop string has come. The stream then gives nothing more. */
  public boolean stopped() {
    return handle.use(Native::stopped);
  }

  @Override
  public void close() {
    handle.close();
  }
}
