package brisktok;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** Loads this platform's library out of the jar. */
final class NativeLibrary {
  private static final String REMEDY =
      "; build it with scripts/native.py, and pass -Dbrisktok.library=FILE";

  private NativeLibrary() {}

  static void load() {
    String chosen = System.getProperty("brisktok.library");
    if (chosen != null) {
      System.load(new File(chosen).getAbsolutePath());
      return;
    }
    String name = System.mapLibraryName("brisktok_jni");
    String resource = "native/" + platform() + "/" + name;
    try (InputStream content = NativeLibrary.class.getResourceAsStream(resource)) {
      if (content == null) {
        throw new UnsatisfiedLinkError("brisktok's jar has no library for " + platform() + REMEDY);
      }
      loadCopy(content, name);
    } catch (IOException error) {
      var failure = new UnsatisfiedLinkError("can't load " + name + ": " + error + REMEDY);
      failure.initCause(error);
      throw failure;
    }
  }

  /** The folder is new and this user's alone, so no one else can swap the file. */
  private static void loadCopy(InputStream content, String name) throws IOException {
    Path folder = Files.createTempDirectory("brisktok").toAbsolutePath();
    Path file = folder.resolve(name);
    try {
      Files.copy(content, file);
      System.load(file.toString());
    } catch (UnsatisfiedLinkError error) {
      // As when no program may run from that folder, or the library is for another C library.
      throw new IOException(error.getMessage(), error);
    } finally {
      // Windows refuses while the library is loaded. Elsewhere nothing is left behind.
      file.toFile().delete();
      folder.toFile().delete();
    }
  }

  private static String platform() {
    String system = System.getProperty("os.name").toLowerCase(Locale.ROOT).split(" ")[0];
    String machine = System.getProperty("os.arch");
    return system.replace("mac", "macos") + "-" + machine.replace("amd64", "x86_64");
  }
}
