"""Builds the C library, its header or the Java library into a folder."""

import argparse
import platform
import re
import shutil
import sys
import tempfile
from pathlib import Path

from _setup import ROOT, run

VERSION = re.search(r'^version = "(.*)"', (ROOT / "Cargo.toml").read_text("utf-8"), re.M)[1]
SYSTEM = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
SHARED = {"macos": "lib{}.dylib", "windows": "{}.dll"}.get(SYSTEM, "lib{}.so")
STATIC = "{}.lib" if SYSTEM == "windows" else "lib{}.a"
# What a program that links statically needs: rustc's `--print native-static-libs`, less the C
# library itself.
SYSTEM_LIBRARIES = {
    "macos": ["-framework CoreFoundation", "-liconv", "-lm"],
    "windows": ["-lkernel32", "-lntdll", "-luserenv", "-lws2_32", "-ldbghelp"],
}.get(SYSTEM, ["-lpthread", "-ldl", "-lm"])


def need(program, what):
    return shutil.which(program) or sys.exit(f"This needs {what}, and {program} isn't on PATH.")


def compile_rust(package, crate_types, profile):
    """Gives the folder of the libraries. Cargo optimizes across crates only without the rlib."""
    target = ROOT / "target"
    options = [f"--package={package}", f"--crate-type={crate_types}", f"--profile={profile}"]
    run("cargo", "rustc", "--quiet", f"--target-dir={target}", *options)
    return target / ("debug" if profile == "dev" else profile)


def write_header(folder):
    cbindgen = need("cbindgen", "cbindgen 0.24 or later")
    with tempfile.TemporaryDirectory() as temporary:
        for source in (ROOT / "rust/capi/src").glob("*.rs"):
            # Debian's cbindgen is older than this spelling.
            code = source.read_text("utf-8").replace("#[unsafe(no_mangle)]", "#[no_mangle]")
            Path(temporary, source.name).write_text(code, "utf-8")
        options = ["--config", ROOT / "rust/capi/cbindgen.toml", "--output", folder / "brisktok.h"]
        run(cbindgen, *options, Path(temporary, "lib.rs"))


def build_c(folder, profile="release", libraries=None):
    """Fills `folder` with include/ and lib/. It can be moved afterwards."""
    libraries = libraries or compile_rust("brisktok-capi", "cdylib,staticlib", profile)
    shared = SHARED.format("brisktok_c")
    static = STATIC.format("brisktok_c")
    shutil.copytree(ROOT / "rust/capi/include", folder / "include", dirs_exist_ok=True)
    values = {
        "VERSION": VERSION,
        "SHARED": shared,
        "STATIC": static,
        "SYSTEM_LIBRARIES": " ".join(SYSTEM_LIBRARIES),
        # CMake would hand a `-l` to Microsoft's linker as it is.
        "SYSTEM_LIBRARY_LIST": ";".join(each.removeprefix("-l") for each in SYSTEM_LIBRARIES),
    }
    for template in (ROOT / "rust/capi/package").glob("*.in"):
        place = folder / (
            "lib/pkgconfig" if template.stem.endswith(".pc") else "lib/cmake/brisktok"
        )
        place.mkdir(parents=True, exist_ok=True)
        text = re.sub(r"@(\w+)@", lambda name: values[name[1]], template.read_text("utf-8"))
        (place / template.stem).write_text(text, "utf-8")
    for name in [shared, static, *([f"{shared}.lib"] if SYSTEM == "windows" else [])]:
        # A program that is running keeps the old file.
        (folder / "lib" / name).unlink(missing_ok=True)
        shutil.copy(libraries / name, folder / "lib")


def build_java(folder, profile="release", libraries=None):
    """Writes the jar. It holds every platform's library that is in `folder`/native."""
    javac = need("javac", "a JDK, 17 or later")
    libraries = libraries or compile_rust("brisktok-jni", "cdylib", profile)
    machine = platform.machine().lower()
    machine = {"amd64": "x86_64", "arm64": "aarch64"}.get(machine, machine)
    native = folder / "native" / f"{SYSTEM}-{machine}"
    native.mkdir(parents=True, exist_ok=True)
    shutil.copy(libraries / SHARED.format("brisktok_jni"), native)
    jar = folder / f"brisktok-{VERSION}.jar"
    with tempfile.TemporaryDirectory() as temporary:
        content = Path(temporary, "content")
        sources = sorted((ROOT / "java/src/main/java").rglob("*.java"))
        run(javac, "--release=17", "-encoding", "UTF-8", "-Xlint:all", "-d", content, *sources)
        shutil.copytree(folder / "native", content / "brisktok/native")
        maven = content / "META-INF/maven/brisktok/brisktok"
        maven.mkdir(parents=True)
        shutil.copy(ROOT / "java/pom.xml", maven)
        shutil.copy(ROOT / "LICENSE", content / "META-INF")
        shutil.move(shutil.make_archive(str(content), "zip", content), jar)
    return jar


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["c", "header", "java"])
    parser.add_argument("folder", type=Path, nargs="?", help="by default, target/WHAT")
    parser.add_argument("--profile", default="release", help="Cargo's profile")
    parser.add_argument("--libraries", type=Path, help="a folder where Cargo has built them")
    options = parser.parse_args()
    folder = (options.folder or ROOT / "target" / options.what).resolve()
    if options.what == "header":
        write_header(folder)
    else:
        build = build_c if options.what == "c" else build_java
        build(folder, options.profile, options.libraries)
    print(folder)
