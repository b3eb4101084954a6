import brisktok.*;
import java.io.IOException;
import java.nio.file.*;
import java.util.List;

/** Prints how many kB the process grows by over a million calls, and over a thousand loads. */
final class Memory {
  static long residentKilobytes() throws IOException {
    String status = Files.readString(Path.of("/proc/self/status"));
    return Long.parseLong(status.split("VmRSS:")[1].split("kB")[0].strip());
  }

  static long growth(int rounds, Runnable round) throws IOException {
    long before = 0;
    for (int i = -rounds / 10; i < rounds; i++) {
      if (i == 0) {
        before = residentKilobytes();
      }
      round.run();
    }
    return residentKilobytes() - before;
  }

  static void fiftyCalls(Tokenizer tokenizer) {
    for (int i = 0; i < 45; i++) {
      tokenizer.encodeIds("hello");
    }
    tokenizer.decode(tokenizer.encode("one", "two").ids());
    tokenizer.decodeStream(new int[0], true).close();
    tokenizer.encodeFlat(List.of("one"));
    Check.fails(TokenizerException.class, "surrogate", () -> tokenizer.count("\uD83D"));
  }

  static void loadAndUse() {
    try (var tokenizer = Tokenizer.load("tiny-bert")) {
      tokenizer.encode("hello");
    }
  }

  public static void main(String[] arguments) throws IOException {
    try (var tokenizer = Tokenizer.load("tiny-bert")) {
      System.out.println(growth(20_000, () -> fiftyCalls(tokenizer)));
    }
    System.out.println(growth(1000, Memory::loadAndUse));
  }
}
