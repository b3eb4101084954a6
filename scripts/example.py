"""Builds and runs a language's example, which prints the ids of each line of a file."""

import argparse

from _setup import ROOT, run


def rust(tokenizer, file):
    cargo = ["cargo", "run", "--quiet", f"--manifest-path={ROOT / 'Cargo.toml'}"]
    run(*cargo, "--package=brisktok", "--example=encode", "--", tokenizer, file, cwd=None)


LANGUAGES = {"rust": rust}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("language", choices=LANGUAGES)
parser.add_argument("tokenizer", help="a model's folder, or a tokenizer file in any format")
parser.add_argument("file", help="UTF-8 text")
options = parser.parse_args()
LANGUAGES[options.language](options.tokenizer, options.file)
