"""Builds and runs a language's example, which prints the ids of each line of a file."""

import argparse
import os

from _setup import ROOT, run
from native import build_c, build_java, need

BUILT = ROOT / "target/example"


def rust(tokenizer, file):
    cargo = ["cargo", "run", "--quiet", f"--manifest-path={ROOT / 'Cargo.toml'}"]
    run(*cargo, "--package=brisktok", "--example=encode", "--", tokenizer, file, cwd=None)


def c(tokenizer, file):
    compiler = need(os.environ.get("CC", "cc"), "a C compiler")
    build_c(BUILT, "dev")
    library = [f"-I{BUILT}/include", f"-L{BUILT}/lib", f"-Wl,-rpath,{BUILT}/lib", "-lbrisktok_c"]
    run(compiler, ROOT / "rust/capi/examples/encode.c", *library, "-o", BUILT / "encode")
    run(BUILT / "encode", tokenizer, file, cwd=None)


def java(tokenizer, file):
    jar = build_java(BUILT, "dev")
    run("java", "-cp", jar, ROOT / "java/examples/Encode.java", tokenizer, file, cwd=None)


LANGUAGES = {"rust": rust, "c": c, "java": java}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("language", choices=LANGUAGES)
parser.add_argument("tokenizer", help="a model's folder, or a tokenizer file in any format")
parser.add_argument("file", help="UTF-8 text")
options = parser.parse_args()
LANGUAGES[options.language](options.tokenizer, options.file)
