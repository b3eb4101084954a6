package brisktok;

import java.lang.ref.Cleaner;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;

/** A native object, which is freed once it is closed and no call is using it. */
final class Handle {
  private static final Cleaner CLEANER = Cleaner.create();
  private static final long CLOSED = Long.MIN_VALUE;

  private final long address;
  private final LongConsumer free;
  private final String name;
  private final Cleaner.Cleanable cleanable;

  /** The calls in progress, plus one until it is closed. The top bit says that it is. */
  private final AtomicLong state = new AtomicLong(1);

  /** It is also closed when {@code owner} is collected. */
  Handle(Object owner, long address, LongConsumer free) {
    this.address = address;
    this.free = free;
    name = owner.getClass().getSimpleName();
    cleanable = CLEANER.register(owner, () -> change(CLOSED - 1));
  }

  <T> T use(LongFunction<T> call) {
    if (state.getAndUpdate(now -> now < 0 ? now : now + 1) < 0) {
      throw new IllegalStateException("this " + name + " is closed");
    }
    try {
      return call.apply(address);
    } finally {
      change(-1);
    }
  }

  /** A cleanable runs once at most. */
  void close() {
    cleanable.clean();
  }

  private void change(long by) {
    if (state.addAndGet(by) == CLOSED) {
      free.accept(address);
    }
  }
}
