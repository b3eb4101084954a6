import brisktok.Tokenizer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** As rust/brisktok/examples/bulk.rs, from Java. */
public class Bulk {
  public static void main(String[] arguments) throws IOException {
    try (var tokenizer = Tokenizer.load(arguments[0])) {
      Tokenizer.setNumThreads(Integer.parseInt(arguments[1]));
      for (int i = 2; i < arguments.length; i++) {
        var texts = List.of(Files.readString(Path.of(arguments[i])).split("\0"));
        long start = System.nanoTime();
        var batch = tokenizer.encodeFlat(texts);
        double seconds = (System.nanoTime() - start) / 1e9;
        int ids = 0;
        for (int row = 0; row < batch.size(); row++) {
          ids += batch.view(row).remaining();
        }
        System.out.println(seconds + " " + ids);
      }
    }
  }
}
