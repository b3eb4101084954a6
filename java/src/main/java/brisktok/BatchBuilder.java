package brisktok;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Shares a large batch between Java's threads, each of which fills arrays of its own.
 *
 * <p>Only they can read a string or make an array, and that takes a quarter as long as encoding.
 * The engine's threads would leave all of it to the caller. An array for each row would be simpler,
 * but the collector then copies the rows, which cost more than the sharing saved.
 */
final class BatchBuilder implements Runnable {
  /** A job is small enough for the engine to keep it on one thread, even at three bytes a char. */
  private static final int JOB_CHARS = 10_000;

  private static final int ROW_CHARS = 11;

  /** With fewer jobs, waking Java's threads costs more than it saves. */
  private static final int FEWEST_JOBS = 8;

  /** A thread sizes its arrays by the ids that it has made, so it starts with this many jobs. */
  private static final int SAMPLE_JOBS = 4;

  private static final double MARGIN = 1.1;
  private static final int LONGEST_ARRAY = 1 << 24;

  private final long tokenizer;
  private final String[] texts;
  private final int[] slots;
  private final Batch batch;

  /** Each job's first row, and then the number of rows. */
  private final int[] jobStarts;

  private final int jobs;
  private final int threads;
  private final AtomicInteger nextJob = new AtomicInteger();
  private volatile boolean hasFailed;

  BatchBuilder(long tokenizer, String[] texts, int[] slots) {
    this.tokenizer = tokenizer;
    this.texts = texts;
    this.slots = slots;
    batch = new Batch(texts.length);
    jobStarts = jobStarts(texts);
    jobs = jobStarts.length - 1;
    threads = jobs < FEWEST_JOBS ? 0 : Math.min(Native.numThreads(), jobs);
  }

  private static int[] jobStarts(String[] texts) {
    var starts = new int[texts.length + 1];
    int jobs = 0;
    long filled = JOB_CHARS;
    for (int row = 0; row < texts.length; row++) {
      if (filled >= JOB_CHARS) {
        starts[jobs++] = row;
        filled = 0;
      }
      filled += (long) texts[row].length() + ROW_CHARS;
    }
    starts[jobs] = texts.length;
    return Arrays.copyOf(starts, jobs + 1);
  }

  Batch build() {
    // After a failure, one call for the whole batch throws for the first bad row, by its number.
    if (threads == 0 || !share()) {
      encode(0, texts.length, new int[0], 0);
    }
    return batch;
  }

  /** Whether every job succeeded. No helper is at work once it has returned or thrown. */
  private boolean share() {
    var helpers = new ArrayDeque<ForkJoinTask<?>>(threads);
    try {
      while (helpers.size() < threads - 1) {
        helpers.push(ForkJoinTask.adapt(this).fork());
      }
      run();
    } finally {
      // Latest first, so that the caller takes back those that a busy pool hasn't started.
      while (!helpers.isEmpty()) {
        helpers.pop().join();
      }
    }
    return !hasFailed;
  }

  @Override
  public void run() {
    try {
      takeJobs();
    } catch (RuntimeException | Error failure) {
      hasFailed = true;
    }
  }

  private void takeJobs() {
    var array = new int[0];
    int filled = 0;
    long made = 0;
    for (int done = 1, job; !hasFailed && (job = nextJob.getAndIncrement()) < jobs; done++) {
      int count = encode(jobStarts[job], jobStarts[job + 1], array, filled);
      made += count;
      if (count <= array.length - filled) {
        filled += count;
      } else if (done >= SAMPLE_JOBS && array.length - filled < made / done) {
        double likely = (double) made / done * (jobs - job - 1) / threads;
        array = new int[(int) Math.min(MARGIN * likely, LONGEST_ARRAY)];
        filled = 0;
      }
    }
  }

  /** Gives the number of ids. They go in a new array if {@code array} has no room for them. */
  private int encode(int first, int end, int[] array, int offset) {
    String[] some = Arrays.copyOfRange(texts, first, end);
    Object[] parts = Native.encodeFlat(tokenizer, some, slots, array, offset);
    int[] places = (int[]) parts[1];
    if (parts[0] == null) {
      batch.place(first, array, offset, places);
    } else {
      batch.place(first, (int[]) parts[0], 0, places);
    }
    return places[some.length];
  }
}
