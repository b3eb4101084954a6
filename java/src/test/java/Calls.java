import static java.nio.charset.StandardCharsets.UTF_8;

import brisktok.*;
import brisktok.EncodeOptions.*;
import brisktok.TokenizerException.Kind;
import java.nio.IntBuffer;
import java.nio.file.Path;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;
import java.util.stream.IntStream;

/** Every call and every kind of failure. It runs in rust/brisktok/examples. */
final class Calls {
  static final Tokenizer BERT = Tokenizer.load(Path.of("tiny-bert"));
  static final Tokenizer BYTES = Tokenizer.load("bytes.json");
  static final EncodeOptions NONE = new EncodeOptions();

  public static void main(String[] arguments) throws Exception {
    unigramWithAnArrayVocabulary();
    ranksWithAPattern(Path.of(arguments[0]));
    vocabulary();
    options();
    aLargeBatch();
    pairsForAnEmbedder();
    decoding();
    chat();
    chunks();
    badArguments();
    deepNestingOnASmallStack(Path.of(arguments[0]));
    closingWhileInUse();
  }

  static void unigramWithAnArrayVocabulary() {
    String json =
        """
        {"pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"},
         "model": {"type": "Unigram", "unk_id": 0,
                   "vocab": [["<unk>", 0], ["▁", -2], ["😀", -3], ["▁a", -1], ["\\u0000", -3]]}}
        """;
    try (var tokenizer = Tokenizer.fromBytes(json.getBytes(UTF_8))) {
      var encoding = tokenizer.encode("a😀\0 a");
      Check.same(encoding.ids(), Check.ints(3, 2, 4, 3));
      Check.same(encoding.tokens(), List.of("▁a", "😀", "\0", "▁a"));
      Check.same(encoding.spans().subList(1, 3), List.of(new Span(1, 3), new Span(3, 4)));
      Check.same(tokenizer.tokenToId("😀"), OptionalInt.of(2));
    }
  }

  static void ranksWithAPattern(Path path) {
    try (var tokenizer = Tokenizer.load(path, "[a-z]+|.", Map.of("<|end|>", 300), false)) {
      Check.same(tokenizer.encodeIds("ab\0<|end|>"), Check.ints(256, 0, 300));
    }
  }

  static void vocabulary() {
    var model = BERT.metadata();
    var known = List.of(model.maxLength(), model.padId(), model.unkId(), model.clsId());
    Check.same(known.stream().mapToInt(OptionalInt::getAsInt).toArray(), Check.ints(8, 0, 1, 2));
    Check.same(model.sepId(), OptionalInt.of(3));
    Check.same(model.maskId(), OptionalInt.empty());
    Check.same(model.vocabSize(), 13);
    Check.same(model.specialIds(), List.of(0, 1, 2, 3));
    Check.same(BERT.tokenToId("absent"), OptionalInt.empty());
    Check.same(BERT.idToToken(7), Optional.of("##s"));
    Check.same(BERT.idToToken(-1), Optional.empty());
    Check.same(BYTES.tokenBytes(6).get(), new byte[] {(byte) 0xC3});
    Check.same(BYTES.vocabBytes(true)[8], " a".getBytes(UTF_8));
  }

  static void options() {
    var left = NONE.maxLength(4).truncationSide(Side.LEFT);
    Check.same(BERT.encodeIds("one two three", left), Check.ints(2, 10, 11, 3));
    Check.same(BERT.encodeIds("one two three", left.truncation(Truncation.OFF)).length, 5);
    var bare = NONE.addSpecialTokens(false).splitSpecialTokens(true);
    var padded = bare.padToMultipleOf(4).paddingSide(Side.LEFT).padId(12);
    Check.same(BERT.encodeIds("[SEP]", padded), Check.ints(12, 1, 1, 1));

    var batch = BERT.encodeFlat(List.of("hello world!", ""));
    Check.same(batch.view(1), IntBuffer.wrap(Check.ints(2, 3)));
    Check.same(batch.row(0), Check.ints(2, 4, 5, 8, 3));
    Check.same(BERT.encodeFlat(List.of()).size(), 0);
    Check.same(BERT.count("hello world!"), 5);
    Check.same(BERT.encodeBatch(Collections.nCopies(100, "one")).get(99).size(), 3);
  }

  static void aLargeBatch() {
    var random = new Random(0);
    var texts = new ArrayList<String>();
    for (int row = 0; row < 2000; row++) {
      // The first rows have few ids, so that the arrays sized by them fill up.
      String word = row < 500 ? "héllo 😀        " : "one!!";
      texts.add(word.repeat(row == 700 ? 20_000 : random.nextInt(60)));
    }
    var cut = NONE.maxLength(50_000);
    var expected = texts.stream().map(text -> BERT.encodeIds(text, cut)).toArray();
    Runnable compare =
        () -> {
          var batch = BERT.encodeFlat(texts, cut);
          Check.same(IntStream.range(0, batch.size()).mapToObj(batch::row).toArray(), expected);
        };
    for (int threads : new int[] {1, 5, 2}) {
      Tokenizer.setNumThreads(threads);
      compare.run();
    }

    // It doesn't wait for a pool that other work has filled.
    var gate = new Semaphore(0);
    for (int i = 0; i < ForkJoinPool.getCommonPoolParallelism(); i++) {
      ForkJoinPool.commonPool().execute(gate::acquireUninterruptibly);
    }
    compare.run();
    gate.release(Integer.MAX_VALUE);

    texts.set(1900, "\uD83D");
    texts.set(1500, "\uD83D");
    failsAs(Kind.INVALID_INPUT, "row 1500", () -> BERT.encodeFlat(texts));
    Tokenizer.setNumThreads(0);
  }

  static void pairsForAnEmbedder() {
    var texts = List.of("héllo", "hello");
    var pairs = List.of("😀 two three", "world");
    var options = NONE.maxLength(6).truncation(Truncation.ONLY_SECOND).stride(1);
    var arrays = BERT.encodePadded(texts, pairs, options);
    Check.same(List.of(arrays.rows(), arrays.width()), List.of(2, 6));
    Check.same(arrays.ids(), new long[] {2, 4, 3, 1, 10, 3, 2, 4, 3, 5, 3, 0});
    Check.same(arrays.typeIds(), new long[] {0, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 0});
    Check.same(arrays.attentionMask(), new long[] {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0});

    var rows = BERT.encodeBatch(texts, pairs, options.padding(Padding.MAX_LENGTH));
    Check.same(rows.get(1).specialTokensMask(), Check.ints(1, 0, 1, 0, 1, 1));
    var window = rows.get(0).overflowing().get(0);
    Check.same(window.wordIds(), Check.ints(-1, 0, -1, 1, 2, -1));
    Span span = window.spans().get(4);
    Check.same(pairs.get(0).substring(span.start(), span.end()), "three");
  }

  static void decoding() {
    Check.same(BYTES.decode(Check.ints(1, 0, 3, 6)), "caf\uFFFD");
    Check.same(BYTES.decodeBytes(Check.ints(0, 6), true), new byte[] {'a', (byte) 0xC3});
    Check.same(BERT.decode(Check.ints(2, 4), false), "[CLS] hello");
    var stream = BYTES.decodeStream(Check.ints(1, 0), true, ", a");
    var pieces = Arrays.stream(Check.ints(3, 6, 7, 4)).mapToObj(stream::step).toList();
    Check.same(pieces, List.of("f", "", "é", ""));
    Check.same(stream.stopped(), false);
    Check.same(stream.step(8) + stream.flush(), "");
    Check.same(stream.stopped(), true);
    stream.close();
    Check.fails(IllegalStateException.class, "closed", stream::flush);
  }

  static void chat() {
    String json =
        """
        [{"role": "user", "content": "hello [SEP]"}, {"role": "assistant", "content": "world"}]
        """;
    String template =
        "{{ first }}{% for m in messages %}[CLS]{% if m.role == 'user' %}{{ m.content }}[SEP]"
            + "{% else %}{% generation %}{{ m.content }}[SEP]{% endgeneration %}{% endif %}"
            + "{% endfor %}{% if add_generation_prompt %}[CLS]{% endif %}";
    var options = new ChatOptions().template(template).variables("{\"first\": \"one\"}");
    Check.same(
        BERT.renderChat(json, options.addGenerationPrompt(true)),
        "one[CLS]hello [SEP][SEP][CLS]world[SEP][CLS]");
    var chat = BERT.encodeChat(json, options.assistantMask(true));
    Check.same(chat.ids(), Check.ints(9, 2, 4, 1, 1, 1, 3, 2, 5, 3));
    Check.same(Arrays.copyOfRange(chat.assistant(), 7, 10), new boolean[] {false, true, true});
    var trusting = options.sanitizeControlTokens(false).maxLength(5);
    Check.same(BERT.encodeChat(json, trusting).ids(), Check.ints(9, 2, 4, 3, 3));
  }

  static void chunks() {
    Check.same(
        BERT.chunk("😀 world!\n\none two", new ChunkOptions().maxTokens(5)),
        List.of(new Chunk("😀 world!", new Span(0, 9), 5), new Chunk("one two", new Span(11, 18), 4)));
  }

  static void failsAs(Kind kind, String words, Runnable call) {
    Check.same(Check.fails(TokenizerException.class, words, call).kind(), kind);
  }

  static void badArguments() {
    failsAs(Kind.IO, "missing.json", () -> Tokenizer.load("missing.json"));
    failsAs(Kind.MALFORMED, "", () -> Tokenizer.fromBytes("{\"model\": {".getBytes(UTF_8)));
    failsAs(Kind.INVALID_INPUT, "index 1", () -> BERT.encode("a\uD83D"));
    failsAs(Kind.INVALID_INPUT, "row 1", () -> BERT.encodeFlat(List.of("a", "\uDE00")));
    var huge = NONE.padding(Padding.MAX_LENGTH).maxLength(Integer.MAX_VALUE);
    failsAs(Kind.LIMIT_EXCEEDED, "", () -> BERT.encode("a", huge));
    Check.fails(NullPointerException.class, "", () -> BERT.encode(null));
    Check.fails(NullPointerException.class, "", () -> BERT.encodeFlat(Arrays.asList("a", null)));
    Check.fails(IllegalArgumentException.class, "stride", () -> NONE.stride(-1));
    Check.fails(
        IllegalArgumentException.class,
        "0 pairs",
        () -> BERT.encodeBatch(List.of("a"), List.of(), NONE));
  }

  /** Native code that overflows its stack takes the whole JVM down. */
  static void deepNestingOnASmallStack(Path ranks) throws Exception {
    Runnable calls =
        () -> {
          Tokenizer.load(ranks, "(".repeat(128) + "a" + ")".repeat(128), Map.of(), false).close();
          String deep = "(".repeat(2000) + "a" + ")".repeat(2000);
          failsAs(Kind.LIMIT_EXCEEDED, "nested", () -> Tokenizer.load(ranks, deep, Map.of(), false));
          var endless = new ChatOptions().template("{%macro f()%}{{f()}}{%endmacro%}{{f()}}");
          String json = "[{\"role\": \"user\", \"content\": \"a\"}]";
          Check.fails(TokenizerException.class, "nested", () -> BERT.renderChat(json, endless));
        };
    var task = new FutureTask<>(calls, null);
    new Thread(null, task, "small", 512 << 10).start();
    task.get();
  }

  /** Freeing native memory too soon, or twice, takes the whole JVM down. */
  static void closingWhileInUse() throws Exception {
    String text = "hello world ".repeat(200);
    int[] ids = BERT.encodeIds(text);
    String decoded = BERT.decode(ids);
    // Enough for Java's own threads to share, which use the tokenizer on the caller's behalf.
    var texts = Collections.nCopies(50, text);
    Supplier<Tokenizer> load = () -> Tokenizer.load("tiny-bert");
    race(load, it -> Check.same(it.encodeIds(text), ids));
    race(load, it -> Check.same(it.encodeFlat(texts).row(49), ids));
    race(load, it -> Check.same(it.decode(ids), decoded));
    race(load, it -> it.decodeStream(ids, true).close());
    Supplier<DecodeStream> orphan =
        () -> {
          try (var tokenizer = load.get()) {
            return tokenizer.decodeStream(ids, true);
          }
        };
    race(orphan, stream -> Check.same(stream.step(ids), " " + decoded));
  }

  /** Two threads close an object at once, while others repeat a call until it is refused. */
  static <T extends AutoCloseable> void race(Supplier<T> open, Consumer<T> call) throws Exception {
    var pool = Executors.newCachedThreadPool(Calls::daemon);
    for (int round = 0; round < 10; round++) {
      T shared = open.get();
      var started = new CountDownLatch(4);
      Runnable untilClosed =
          () -> {
            for (; ; started.countDown()) {
              call.accept(shared);
            }
          };
      Callable<Object> user = () -> Check.fails(IllegalStateException.class, "closed", untilClosed);
      Callable<Object> closer =
          () -> {
            started.await(1, TimeUnit.MINUTES);
            shared.close();
            return Check.fails(IllegalStateException.class, "closed", () -> call.accept(shared));
          };
      for (var ended : pool.invokeAll(List.of(user, user, user, user, closer, closer))) {
        ended.get();
      }
    }
  }

  static Thread daemon(Runnable task) {
    var thread = new Thread(task);
    thread.setDaemon(true);
    return thread;
  }
}
