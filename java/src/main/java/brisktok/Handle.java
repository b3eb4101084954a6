package brisktok;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;

/** A native object, which is freed once it is closed or collected, and no call is using it. */
final class Handle {
  private static final Cleaner CLEANER = Cleaner.create();
  private static final long CLOSED = Long.MIN_VALUE;

  private final String name;
  private final Users users;
  private final Cleaner.Cleanable cleanable;

  Handle(String name, long address, LongConsumer free) {
    this.name = name;
    users = new Users(address, free, new AtomicLong());
    cleanable = CLEANER.register(this, users::close);
  }

  <T> T use(LongFunction<T> call) {
    if (!users.enter()) {
      throw new IllegalStateException("this " + name + " is closed");
    }
    try {
      return call.apply(users.address());
    } finally {
      users.leave();
      // Without it, a handle could be collected, and so closed, just as its last call starts.
      Reference.reachabilityFence(this);
    }
  }

  void close() {
    // The cleanable alone would let a second thread return before the first had closed it.
    users.close();
    cleanable.clean();
  }

  /** {@code state} counts the calls in progress. Its top bit says that no more may start. */
  private record Users(long address, LongConsumer free, AtomicLong state) {
    boolean enter() {
      return state.getAndUpdate(now -> now < 0 ? now : now + 1) >= 0;
    }

    void leave() {
      if (state.decrementAndGet() == CLOSED) {
        free.accept(address);
      }
    }

    void close() {
      if (state.getAndUpdate(now -> now | CLOSED) == 0) {
        free.accept(address);
      }
    }
  }
}
