"""Bulk speed from C and Java, as a share of the Rust crate's. Run it as `python -m bench.native`.

Each run is a new process, which encodes a warm-up batch and then batches that it hasn't seen.
"""

import argparse
import itertools
import os
import pickle
import statistics
import subprocess
import sys

from tests.support import ROOT

from .inputs import text_file, tokenizer_file

BUILT = ROOT / "target/bench"
BATCHES = 4


def build(profile):
    """Each language's command."""
    script = [sys.executable, ROOT / "scripts/native.py", f"--profile={profile}"]
    example = ["--package=brisktok", "--example=bulk", "--features=chat", "--target-dir=target"]
    library = [f"-I{BUILT}/include", f"-L{BUILT}/lib", f"-Wl,-rpath,{BUILT}/lib", "-lbrisktok_c"]
    for command in (
        ["cargo", "build", "--quiet", f"--profile={profile}", *example],
        [*script, "c", BUILT],
        [*script, "java", BUILT],
        ["cc", "-O2", "bench/bulk/bulk.c", *library, "-o", BUILT / "bulk"],
        ["javac", "-cp", BUILT / "*", "-d", BUILT, "bench/bulk/Bulk.java"],
    ):
        subprocess.run(command, cwd=ROOT, check=True, stdout=sys.stderr)
    return {
        "Rust": [ROOT / "target" / profile / "examples/bulk"],
        "C": [BUILT / "bulk"],
        "Java": ["java", "-cp", f"{BUILT}/*{os.pathsep}{BUILT}", "Bulk"],
    }


def batch_files(corpus):
    """The warm-up and the timed batches, as documents that end in NULs."""
    batches = []
    with open(text_file(corpus), "rb") as file:
        while file.peek(1) and len(batches) <= BATCHES:
            batches.append(pickle.load(file))
    for number, (texts, _) in enumerate(batches):
        documents = filter(None, (text.replace("\0", "") for text in texts))
        path = BUILT / f"batch-{number}"
        path.write_bytes("".join(f"{text}\0" for text in documents).encode())
        yield path


def rates(commands, tokenizer, threads, files, runs):
    """Each language's median MB/s."""
    megabytes = sum(file.stat().st_size for file in files[1:]) / 1e6
    found = {language: [] for language in commands}
    counts = set()
    for _, (language, command) in itertools.product(range(runs), commands.items()):
        printed = subprocess.check_output([*command, tokenizer, str(threads), *files]).split()
        found[language].append(megabytes / sum(map(float, printed[2::2])))
        counts.add(tuple(printed[1::2]))
    if len(counts) > 1:
        sys.exit(f"the languages gave different numbers of ids: {counts}")
    return {language: statistics.median(each) for language, each in found.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokenizers", nargs="+", default=["gpt2", "qwen3", "xlm-roberta-base"])
    parser.add_argument("--corpora", nargs="+", default=["english", "code", "cjk"])
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--profile", default="release", help="Cargo's profile")
    options = parser.parse_args()
    commands = build(options.profile)
    print("| Text | Tokenizer | Threads | Rust (MB/s) | C | Java |\n|---|---|--:|--:|--:|--:|")
    for corpus in options.corpora:
        files = list(batch_files(corpus))
        for name, threads in itertools.product(options.tokenizers, options.threads):
            found = rates(commands, tokenizer_file(name), threads, files, options.runs)
            rust, c, java = found.values()
            shares = f"{c / rust:.0%} | {java / rust:.0%}"
            print(f"| {corpus} | {name} | {threads} | {rust:.0f} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
