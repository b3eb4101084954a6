package brisktok;

import static java.util.Objects.requireNonNull;

import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * A model's tokenizer. It never changes, so any number of threads may use it at once.
 *
 * <p>Failures are {@link TokenizerException}s. No argument may be null, but for a pair and a
 * pattern. After {@link #close}, every call throws {@link IllegalStateException}.
 */
public final class Tokenizer implements AutoCloseable {
  private final Handle handle;
  private final Metadata metadata;

  private Tokenizer(long address) {
    handle = new Handle("Tokenizer", address, Native::freeTokenizer);
    metadata = Metadata.of(handle.use(Native::metadata));
  }

  /** Loads a model's folder, or one file in any format. It downloads nothing. */
  public static Tokenizer load(Path path) {
    return load(path, null, Map.of(), false);
  }

  /** As {@link #load(Path)}. */
  public static Tokenizer load(String path) {
    return load(Path.of(path));
  }

  /**
   * Loads a file of ranks, such as tiktoken's, with what it leaves out.
   *
   * @param pattern the regex that cuts text into words, in tiktoken's syntax
   * @param nfc whether text is put in NFC first
   */
  public static Tokenizer load(
      Path path, String pattern, Map<String, Integer> specialTokens, boolean nfc) {
    if (path.getFileSystem() != FileSystems.getDefault()) {
      throw new IllegalArgumentException(path + " is not on disk; read it, and call fromBytes");
    }
    var entries = List.copyOf(specialTokens.entrySet());
    String[] tokens = Arguments.array(entries.stream().map(Map.Entry::getKey).toList());
    int[] ids =
        entries.stream().mapToInt(it -> Arguments.notNegative(it.getValue(), "an id")).toArray();
    return new Tokenizer(Native.load(path.toString(), pattern, tokens, ids, nfc));
  }

  /** Loads the content of a file in any format that needs no other file beside it. */
  public static Tokenizer fromBytes(byte[] content) {
    return new Tokenizer(Native.fromBytes(requireNonNull(content)));
  }

  /** Sets the most threads that one call may use. Zero restores the default: every core. */
  public static void setNumThreads(int count) {
    Native.setNumThreads(Arguments.notNegative(count, "count"));
  }

  /** The ids that the model expects for a text. This is the fast call. */
  public int[] encodeIds(String text) {
    return encodeIds(text, null, EncodeOptions.DEFAULT);
  }

  /** The ids of a text, with options. */
  public int[] encodeIds(String text, EncodeOptions options) {
    return encodeIds(text, null, options);
  }

  /** The ids of a pair, with options. */
  public int[] encodeIds(String text, String pair, EncodeOptions options) {
    return handle.use(it -> Native.encodeIds(it, requireNonNull(text), pair, options.slots()));
  }

  /** A text's ids with their tokens, spans, words and masks. */
  public Encoding encode(String text) {
    return encode(text, null, EncodeOptions.DEFAULT);
  }

  /** The same for a pair. */
  public Encoding encode(String text, String pair) {
    return encode(text, pair, EncodeOptions.DEFAULT);
  }

  /** The same with options, and the windows that truncation cut off. */
  public Encoding encode(String text, EncodeOptions options) {
    return encode(text, null, options);
  }

  /** The same for a pair, with options. */
  public Encoding encode(String text, String pair, EncodeOptions options) {
    return Encoding.of(
        handle.use(it -> Native.encode(it, requireNonNull(text), pair, options.slots())));
  }

  /** {@link #encode} for many texts, on every core. */
  public List<Encoding> encodeBatch(List<String> texts) {
    return encodeBatch(texts, null, EncodeOptions.DEFAULT);
  }

  /** The same with options. Any padding is to one length for all. */
  public List<Encoding> encodeBatch(List<String> texts, EncodeOptions options) {
    return encodeBatch(texts, null, options);
  }

  /** The same, each text with its item of {@code pairs}. */
  public List<Encoding> encodeBatch(List<String> texts, List<String> pairs, EncodeOptions options) {
    String[] firsts = Arguments.array(texts);
    String[] seconds = Arguments.pairsOf(firsts, pairs);
    return Encoding.all(handle.use(it -> Native.encodeBatch(it, firsts, seconds, options.slots())));
  }

  /** The ids of many texts, encoded on every core. This is the fast batch call. */
  public Batch encodeFlat(List<String> texts) {
    return encodeFlat(texts, EncodeOptions.DEFAULT);
  }

  /** The same with options. It never pads. */
  public Batch encodeFlat(List<String> texts, EncodeOptions options) {
    return handle.use(it -> new BatchBuilder(it, Arguments.array(texts), options.slots()).build());
  }

  /** A model's input arrays. Rows are padded to the longest, unless the options say otherwise. */
  public Padded encodePadded(List<String> texts, EncodeOptions options) {
    return encodePadded(texts, null, options);
  }

  /** The same, each text with its item of {@code pairs}. */
  public Padded encodePadded(List<String> texts, List<String> pairs, EncodeOptions options) {
    String[] firsts = Arguments.array(texts);
    String[] seconds = Arguments.pairsOf(firsts, pairs);
    return Padded.of(handle.use(it -> Native.encodePadded(it, firsts, seconds, options.slots())));
  }

  /** The number of ids that {@link #encodeIds(String)} gives. */
  public int count(String text) {
    return count(List.of(text), EncodeOptions.DEFAULT)[0];
  }

  /** Each text's number of ids, counted on every core. */
  public int[] count(List<String> texts, EncodeOptions options) {
    return handle.use(it -> Native.count(it, Arguments.array(texts), options.slots()));
  }

  /**
   * The ids of a conversation, through the model's chat template.
   *
   * @param json a list of messages, or an object with "messages" and perhaps "tools" and
   *     "documents"
   */
  public Chat encodeChat(String json, ChatOptions options) {
    return Chat.of((Object[]) handle.use(it -> options.apply(it, json, false)));
  }

  /** The text of a conversation, to look at. Encoding it would let messages forge turns. */
  public String renderChat(String json, ChatOptions options) {
    return (String) handle.use(it -> options.apply(it, json, true));
  }

  /** Cuts a text at its strongest boundaries into chunks that fit, dropping only whitespace. */
  public List<Chunk> chunk(String text, ChunkOptions options) {
    int[] numbers = handle.use(it -> options.apply(it, requireNonNull(text)));
    var chunks = new ArrayList<Chunk>();
    for (int i = 0; i < numbers.length; i += 3) {
      var span = new Span(numbers[i], numbers[i + 1]);
      chunks.add(new Chunk(text.substring(span.start(), span.end()), span, numbers[i + 2]));
    }
    return List.copyOf(chunks);
  }

  /** The text of some ids, without special tokens. */
  public String decode(int[] ids) {
    return decode(ids, true);
  }

  /** Unknown ids are left out, and bytes that make no character become U+FFFD. */
  public String decode(int[] ids, boolean skipSpecialTokens) {
    return handle.use(it -> Native.decode(it, requireNonNull(ids), skipSpecialTokens));
  }

  /** As {@link #decode} in UTF-8, but bytes that make no character stay as they are. */
  public byte[] decodeBytes(int[] ids, boolean skipSpecialTokens) {
    return handle.use(it -> Native.decodeBytes(it, requireNonNull(ids), skipSpecialTokens));
  }

  /** A stream that goes on from a prompt, and ends before the first of the stop strings. */
  public DecodeStream decodeStream(int[] prompt, boolean skipSpecialTokens, String... stop) {
    String[] strings = Arguments.array(Arrays.asList(stop));
    return new DecodeStream(
        handle.use(it -> Native.newStream(it, requireNonNull(prompt), skipSpecialTokens, strings)));
  }

  /** The bytes that a token adds in the middle of a text. They need not be whole characters. */
  public Optional<byte[]> tokenBytes(int id) {
    return Optional.ofNullable(handle.use(it -> Native.tokenBytes(it, id)));
  }

  /** Every token's bytes, by id. They are empty for an unused id, and for a skipped token. */
  public byte[][] vocabBytes(boolean skipSpecialTokens) {
    Object[] tokens = handle.use(it -> Native.vocabBytes(it, skipSpecialTokens));
    return Arrays.copyOf(tokens, tokens.length, byte[][].class);
  }

  /** The id of a token, spelled as in the vocabulary. */
  public OptionalInt tokenToId(String token) {
    int id = handle.use(it -> Native.tokenToId(it, requireNonNull(token)));
    return Metadata.optional(id);
  }

  /** An id's token, as the vocabulary spells it. */
  public Optional<String> idToToken(int id) {
    return Optional.ofNullable(handle.use(it -> Native.idToToken(it, id)));
  }

  /** The special and stop ids, and the sizes. */
  public Metadata metadata() {
    return handle.use(it -> metadata);
  }

  /** Frees the native memory, once any calls on other threads have ended. It may be repeated. */
  @Override
  public void close() {
    handle.close();
  }
}
