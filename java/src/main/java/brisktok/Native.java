package brisktok;

/** The methods of rust/jni. Each line must match its signature there. */
final class Native {
  static {
    NativeLibrary.load();
  }

  private Native() {}

  static native long load(String path, String pattern, String[] tokens, int[] ids, boolean nfc);

  static native long fromBytes(byte[] bytes);

  static native void freeTokenizer(long tokenizer);

  static native void setNumThreads(int count);

  static native int numThreads();

  static native Object[] metadata(long tokenizer);

  static native int tokenToId(long tokenizer, String token);

  static native String idToToken(long tokenizer, int id);

  static native byte[] tokenBytes(long tokenizer, int id);

  static native Object[] vocabBytes(long tokenizer, boolean skipSpecialTokens);

  static native int[] encodeIds(long tokenizer, String text, String pair, int[] slots);

  static native Object[] encode(long tokenizer, String text, String pair, int[] slots);

  static native Object[] encodeBatch(long tokenizer, String[] texts, String[] pairs, int[] slots);

  static native Object[] encodeFlat(
      long tokenizer, String[] texts, int[] slots, int[] target, int start);

  static native Object[] encodePadded(long tokenizer, String[] texts, String[] pairs, int[] slots);

  static native int[] count(long tokenizer, String[] texts, int[] slots);

  static native int[] chunk(
      long tokenizer,
      String text,
      int maxTokens,
      int overlap,
      boolean markdown,
      boolean addSpecialTokens);

  static native Object chat(
      long tokenizer,
      String json,
      String template,
      String variables,
      int maxLength,
      boolean addGenerationPrompt,
      boolean continueFinalMessage,
      boolean assistantMask,
      boolean sanitizeControlTokens,
      boolean asText);

  static native String decode(long tokenizer, int[] ids, boolean skipSpecialTokens);

  static native byte[] decodeBytes(long tokenizer, int[] ids, boolean skipSpecialTokens);

  static native long newStream(long tokenizer, int[] prompt, boolean skipSpecial, String[] stop);

  static native String step(long stream, int[] ids);

  static native String flush(long stream);

  static native boolean stopped(long stream);

  static native void freeStream(long stream);
}
