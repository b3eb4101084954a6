import static java.nio.charset.StandardCharsets.UTF_8;

import brisktok.*;
import java.io.*;
import java.util.*;

/** Prints all that each input encodes to, just as rust/capi/tests/dump.c does. */
final class Dump {
  static String hex(String text) {
    return '"' + HexFormat.of().formatHex(text.getBytes(UTF_8)) + '"';
  }

  static String json(Tokenizer tokenizer, Encoding it) {
    var fields = new StringJoiner(", \"", "{\"", "}");
    fields.add("ids\": " + Arrays.toString(it.ids()));
    fields.add("type_ids\": " + Arrays.toString(it.typeIds()));
    fields.add("attention_mask\": " + Arrays.toString(it.attentionMask()));
    fields.add("special_tokens_mask\": " + Arrays.toString(it.specialTokensMask()));
    fields.add("word_ids\": " + Arrays.toString(it.wordIds()));
    fields.add("sequence_ids\": " + Arrays.toString(it.sequenceIds()));
    fields.add("tokens\": " + it.tokens().stream().map(Dump::hex).toList());
    fields.add("offsets\": " + it.spans().stream().map(s -> List.of(s.start(), s.end())).toList());
    fields.add("decoded\": " + hex(tokenizer.decode(it.ids())));
    fields.add("overflow\": " + it.overflowing().stream().map(w -> json(tokenizer, w)).toList());
    return fields.toString();
  }

  static String line(InputStream input) throws IOException {
    var line = new StringBuilder();
    for (int next = input.read(); next != '\n' && next != -1; next = input.read()) {
      line.append((char) next);
    }
    return line.toString();
  }

  static String read(InputStream input, String length) throws IOException {
    return length.equals("-1") ? null : new String(input.readNBytes(Integer.parseInt(length)), UTF_8);
  }

  public static void main(String[] arguments) throws IOException {
    var whole = new EncodeOptions();
    var cut = whole.maxLength(Integer.parseInt(arguments[1])).stride(Integer.parseInt(arguments[2]));
    try (var tokenizer = Tokenizer.load(arguments[0])) {
      for (String line = line(System.in); !line.isEmpty(); line = line(System.in)) {
        String text = read(System.in, line.split(" ")[0]);
        String pair = read(System.in, line.split(" ")[1]);
        for (var options : List.of(whole, cut)) {
          var encoding = tokenizer.encode(text, pair, options);
          Check.same(tokenizer.encodeIds(text, pair, options), encoding.ids());
          System.out.println(json(tokenizer, encoding));
        }
      }
    }
  }
}
