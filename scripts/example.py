"""Builds and runs a language's example, which prints the ids of each line of a file."""

import argparse
import os
import tempfile
from pathlib import Path

from _setup import ROOT, run
from native import build_c, build_java, need


def rust(folder, built):
    if not built:
        built = ROOT / "target/debug"
        example = ["--package=brisktok", "--example=encode", "--features=chat"]
        run("cargo", "build", "--quiet", f"--target-dir={built.parent}", *example)
    return [built / "examples/encode"]


def c(folder, built):
    compiler = need(os.environ.get("CC", "cc"), "a C compiler")
    build_c(folder, "dev", built and built / "deps")
    library = [f"-L{folder}/lib", f"-Wl,-rpath,{folder}/lib", "-lbrisktok_c"]
    source = ROOT / "rust/capi/examples/encode.c"
    run(compiler, source, f"-I{folder}/include", *library, "-o", folder / "encode")
    return [folder / "encode"]


def java(folder, built):
    jar = build_java(folder, "dev", built and built / "deps")
    return ["java", "-cp", jar, ROOT / "java/examples/Encode.java"]


# Each builds its example in a folder, and gives the command that runs it.
LANGUAGES = {"rust": rust, "c": c, "java": java}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("language", choices=LANGUAGES)
parser.add_argument("tokenizer", help="a model's folder, or a tokenizer file in any format")
parser.add_argument("file", help="UTF-8 text")
parser.add_argument("--built", type=Path, help="use what Cargo has built, as in target/release")
options = parser.parse_args()
(ROOT / "target").mkdir(exist_ok=True)
# Programs may not run from the system's temporary folder.
with tempfile.TemporaryDirectory(dir=ROOT / "target") as temporary:
    command = LANGUAGES[options.language](
        Path(temporary), options.built and options.built.resolve()
    )
    run(*command, options.tokenizer, options.file, cwd=None)
