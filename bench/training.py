"""Races brisktok's trainers against the reference's, and prints a Markdown table."""

import argparse
import importlib
import json
import os
import re
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path

MODELS = ("BPE", "Unigram", "WordPiece", "WordLevel")
REFERENCE, OURS = "tokenizers", "brisktok"
HELD_OUT_EVERY = 50


def untrained(library, model, vocab_size):
    """A tokenizer with the pipeline that such a model usually has, and its trainer."""
    options = {"vocab_size": vocab_size, "special_tokens": ["[UNK]"], "show_progress": False}
    splitters, trainers = library.pre_tokenizers, library.trainers
    if model == "BPE":
        tokenizer = library.Tokenizer(library.models.BPE())
        tokenizer.pre_tokenizer = splitters.ByteLevel(add_prefix_space=False)
        alphabet = splitters.ByteLevel.alphabet()
        return tokenizer, trainers.BpeTrainer(initial_alphabet=alphabet, **options)
    if model == "Unigram":
        tokenizer = library.Tokenizer(library.models.Unigram())
        tokenizer.normalizer = library.normalizers.NFKC()
        tokenizer.pre_tokenizer = splitters.Metaspace()
        return tokenizer, trainers.UnigramTrainer(unk_token="[UNK]", **options)
    tokenizer = library.Tokenizer(getattr(library.models, model)(unk_token="[UNK]"))
    tokenizer.normalizer = library.normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = splitters.BertPreTokenizer()
    return tokenizer, getattr(trainers, f"{model}Trainer")(**options)


def documents(path, megabytes, held_out):
    """Streams one side of the split, so that the corpus isn't counted in the peak memory."""
    left = megabytes * 1e6
    with open(path, "rb") as lines:
        for number, line in enumerate(lines):
            if (left := left - len(line)) < 0:
                return
            if (number % HELD_OUT_EVERY == 0) == held_out:
                yield json.loads(line)["text"]


def train_once(library, model, vocab_size, path, megabytes, patience):
    """The reference is stopped after `patience` seconds, and its reading then has no model."""
    tokenizer, trainer = untrained(importlib.import_module(library), model, vocab_size)
    wall, cpu = time.perf_counter(), time.process_time()

    def measure():
        # Unlike ru_maxrss, this peak doesn't start at the parent's.
        peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        times = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
        return {**times, "megabytes": int(peak[1]) * 1024 / 1e6}

    def give_up():
        print(json.dumps(measure()), flush=True)
        os._exit(0)

    timer = threading.Timer(patience, give_up)
    timer.daemon = True
    if library == REFERENCE:
        timer.start()
    tokenizer.train_from_iterator(documents(path, megabytes, held_out=False), trainer)
    timer.cancel()
    reading = measure()
    unseen = tokenizer.encode_batch(list(documents(path, megabytes, held_out=True)))
    reading["tokens"] = sum(map(len, unseen))
    reading["vocab"] = tokenizer.get_vocab()
    reading["merges"] = json.loads(tokenizer.to_str())["model"].get("merges")
    return reading


def in_fresh_process(*arguments):
    command = [sys.executable, "-m", "bench.training", "--one", json.dumps(arguments)]
    env = {**os.environ, "TOKENIZERS_PARALLELISM": "true"}
    return json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout)


def row(model, rounds, clock):
    """`rounds` holds pairs of readings, the reference's first."""
    sides = list(zip(*rounds, strict=True))
    times = [statistics.median(reading[clock] for reading in side) for side in sides]
    peaks = [max(reading["megabytes"] for reading in side) for side in sides]
    theirs, ours = rounds[0]
    over = "" if all("vocab" in reading for reading in sides[0]) else "over "
    figures = [
        f"{over}{times[0]:.2f}",
        f"{times[1]:.2f}",
        f"{over}{times[0] / times[1]:.1f}x",
        f"{over}{peaks[0]:.0f}",
        f"{peaks[1]:.0f}",
    ]
    if over:
        return [model, *figures, "not compared", "not compared"]
    shared = len(ours["vocab"].keys() & theirs["vocab"].keys()) / len(theirs["vocab"])
    is_same = all(ours[part] == theirs[part] for part in ("vocab", "merges"))
    agreement = "identical" if is_same else f"{shared:.2%} shared"
    return [model, *figures, agreement, f"{ours['tokens'] / theirs['tokens'] - 1:+.3%}"]


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m bench.training", description=__doc__)
    add = parser.add_argument
    add("--models", nargs="+", choices=MODELS, default=MODELS[:2], help="default: BPE Unigram")
    add("--corpus", default="english", help='a test corpus, or a JSON Lines file with "text"')
    add("--vocab-size", type=int, default=32000)
    add("--megabytes", type=float, default=float("inf"), help="read only this much of the corpus")
    add("--patience", type=float, default=60, help="seconds until the reference is stopped")
    add("--rounds", type=int, default=1)
    add("--clock", choices=["wall", "cpu"], default="wall", help="cpu suits a busy machine")
    add("--one", help=argparse.SUPPRESS)
    return parser.parse_args()


def main():
    options = parse_arguments()
    if options.one:
        print(json.dumps(train_once(*json.loads(options.one))))
        return
    from tests.support import CORPORA, Unavailable, data_file

    path = options.corpus
    try:
        path = str(data_file(f"corpora/{path}.jsonl")) if path in CORPORA else path
    except Unavailable as error:
        sys.exit(f"{error}\nTo train on your own file, give --corpus.")
    if not os.path.isfile(path):
        sys.exit(f"{path} is not a file, nor one of: {', '.join(CORPORA)}")
    print(
        "| Model | tokenizers, s | brisktok, s | Speed | tokenizers, peak MB | brisktok, peak MB "
        "| Vocabulary | Tokens on unseen text |\n|---|--:|--:|--:|--:|--:|---|--:|"
    )
    for model in options.models:
        job = (model, options.vocab_size, path, options.megabytes, options.patience)
        rounds = [
            [in_fresh_process(library, *job) for library in (REFERENCE, OURS)]
            for _ in range(options.rounds)
        ]
        print(f"| {' | '.join(row(model, rounds, options.clock))} |", flush=True)


if __name__ == "__main__":
    main()
