import brisktok.Tokenizer;
import brisktok.TokenizerException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Collectors;

/** Prints the ids of each line of a file, with a tokenizer in any format. */
public class Encode {
  public static void main(String[] arguments) {
    if (arguments.length != 2) {
      fail("usage: Encode TOKENIZER FILE");
    }
    try (var tokenizer = Tokenizer.load(arguments[0])) {
      String text = Files.readString(Path.of(arguments[1])).replaceFirst("^\uFEFF", "");
      String[] lines = text.split("\r?\n", -1);
      int count = lines[lines.length - 1].isEmpty() ? lines.length - 1 : lines.length;
      for (String line : Arrays.copyOf(lines, count)) {
        var ids = Arrays.stream(tokenizer.encodeIds(line)).mapToObj(Integer::toString);
        System.out.println(ids.collect(Collectors.joining(" ")));
      }
    } catch (TokenizerException error) {
      fail("error: " + error.getMessage());
    } catch (IOException error) {
      fail("error: can't read " + arguments[1] + " as UTF-8 text: " + error);
    }
  }

  private static void fail(String message) {
    System.err.println(message);
    System.exit(1);
  }
}
