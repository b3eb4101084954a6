"""Times `chunk` against `encode_flat(offsets=True)` and other splitters, on one core.

Each reading comes after a warm-up, on text that its process has not seen. Ours are whole corpora,
each in a fresh process. A rival gets a share of the documents for a fixed time, with each of the
tokenizers that can serve it, and its best is shown.
"""

import argparse
import importlib
import json
import os
import pickle
import statistics
import subprocess
import sys
import time
from pathlib import Path

from .engines import ENGINES
from .worker import MB, Source

MAX_TOKENS = 256
TOKENIZERS = ["gpt2", "all-MiniLM-L6-v2", "xlm-roberta-base"]
SPLITTERS = (
    "chonkie==1.7.0",
    "langchain-text-splitters==1.1.3",
    "semantic-text-splitter==0.33.1",
    "semchunk==4.1.1",
)
#: The fastest in the main benchmark, each with its quickest way to count one text's tokens.
COUNTERS = {
    "tokie": lambda tokenizer: tokenizer.count_tokens,
    "gigatoken": lambda tokenizer: lambda text: len(tokenizer.encode(text)),
    "nanotoken": lambda tokenizer: (
        lambda text: len(tokenizer.encode(text, add_special_tokens=False))
    ),
}
CLOCKS = {"wall": time.perf_counter, "cpu": time.process_time}
OUR_CALLS = {
    "offsets": lambda tok, texts: tok.encode_flat(texts, offsets=True),
    "spans": lambda tok, texts: tok.chunk(texts, MAX_TOKENS),
    "strings": lambda tok, texts: list(tok.chunk(texts, MAX_TOKENS)),
}


def ours(call, tokenizer, corpus, clock):
    """Megabytes a second."""
    import brisktok

    tok = brisktok.load(tokenizer)
    source = Source(corpus, None)
    OUR_CALLS[call](tok, source.warm_up())
    size = seconds = 0
    for texts, batch_size in source.batches():
        start = CLOCKS[clock]()
        OUR_CALLS[call](tok, texts)
        seconds += CLOCKS[clock]() - start
        size += batch_size
    return size / MB / seconds


def _splitters(backend, tokenizer, room):
    import semchunk
    from chonkie import RecursiveChunker, TokenChunker
    from langchain_text_splitters import RecursiveCharacterTextSplitter
    from semantic_text_splitter import TextSplitter

    def strings(chunker):
        return lambda text: [chunk.text for chunk in chunker.chunk(text)]

    count = COUNTERS[backend](tokenizer)
    langchain = RecursiveCharacterTextSplitter(
        chunk_size=room, chunk_overlap=0, length_function=count
    )
    splitters = {
        "semantic-text-splitter": TextSplitter.from_callback(count, room).chunks,
        "semchunk": semchunk.chunkerify(count, room),
        "langchain": langchain.split_text,
    }
    if backend == "tokie":  # chonkie decodes too, and has an adapter for this one alone
        splitters["chonkie, tokens"] = strings(TokenChunker(tokenizer, room))
        splitters["chonkie, recursive"] = strings(RecursiveChunker(tokenizer, room))
    return splitters


def rivals(backend, tokenizer, corpora, room, patience, clock):
    """For each corpus and splitter: megabytes a second, and the chunks."""
    engine = ENGINES[backend]
    try:
        loaded = engine(importlib.import_module(engine.module), tokenizer).tokenizer
    except Exception:  # it lacks this kind of model
        return []
    splitters = _splitters(backend, loaded, room)
    readings = []
    for name, path in corpora.items():
        source = Source(path, 16)
        warm_up = source.warm_up()
        for text in warm_up:
            COUNTERS[backend](loaded)(text)
        documents = source.documents()
        for splitter, split in splitters.items():
            split(warm_up[0])
            chunks = []
            size = seconds = 0
            while seconds < patience and size < 3 * MB and (text := next(documents, None)):
                start = CLOCKS[clock]()
                chunks += split(text)
                seconds += CLOCKS[clock]() - start
                size += len(text.encode())
            if size:
                readings.append((name, splitter, size / MB / seconds, chunks))
    return readings


def measure(side, *arguments, python=sys.executable):
    call = "import json, pickle, sys, bench.chunks as b; "
    call += f"pickle.dump(b.{side.__name__}(*json.loads(sys.argv[1])), sys.stdout.buffer)"
    command = [python, "-c", call, json.dumps(arguments)]
    done = subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())
    return pickle.loads(done.stdout)


def _best_rivals(tok, path, corpora, python, options):
    """By corpus and splitter: the median speed with its best tokenizer, and the share over."""
    room = MAX_TOKENS - tok.count("")
    speeds = {}
    over = {}
    for backend in COUNTERS:
        for _ in range(options.rounds):
            arguments = [backend, path, corpora, room, options.patience, options.clock]
            for corpus, splitter, speed, chunks in measure(rivals, *arguments, python=python):
                speeds.setdefault((corpus, splitter, backend), []).append(speed)
                over[corpus, splitter, backend] = (tok.count(chunks) > MAX_TOKENS).mean()
    best = {corpus: {} for corpus in corpora}
    for key, readings in speeds.items():
        corpus, splitter, _ = key
        reading = (statistics.median(readings), over[key])
        best[corpus][splitter] = max(best[corpus].get(splitter, reading), reading)
    return best


def _our_speeds(path, corpus, options):
    rounds = [
        [measure(ours, call, path, corpus, options.clock) for call in OUR_CALLS]
        for _ in range(options.rounds)
    ]
    return map(statistics.median, zip(*rounds, strict=True))


def main():
    import brisktok
    from tests.support import CORPORA, environment

    from .inputs import text_file, tokenizer_file

    parser = argparse.ArgumentParser(prog="bench.chunks", description=__doc__)
    add = parser.add_argument
    add("--tokenizers", nargs="+", default=TOKENIZERS, help="or paths of tokenizer.json files")
    add("--corpora", nargs="+", default=CORPORA, help="or paths of .jsonl or text files")
    add("--rounds", type=int, default=3)
    add("--patience", type=float, default=0.2, help="seconds that a rival is timed for")
    add("--clock", choices=CLOCKS, default="wall", help="cpu suits a busy machine")
    options = parser.parse_args()
    python = environment(*SPLITTERS, *(ENGINES[name].requirement for name in COUNTERS)).python
    corpora = {name: str(text_file(name)) for name in options.corpora}
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    shares = []
    ratios = []
    for name in options.tokenizers:
        path = str(tokenizer_file(name).resolve())
        tok = brisktok.load(path)
        for corpus, others in _best_rivals(tok, path, corpora, python, options).items():
            if not shares:
                columns = ["Tokenizer", "Text", "`chunk`", "Share of offsets", "As strings"]
                columns += [*others, "Ratio"]
                print(f"| {' | '.join(columns)} |\n|---|---{'|--:' * (len(columns) - 2)}|")
            offsets, spans, strings = _our_speeds(path, corpora[corpus], options)
            sample = tok.chunk(Source(corpora[corpus], None).warm_up(), MAX_TOKENS)
            over = (tok.count([each for row in sample for each in row]) > MAX_TOKENS).mean()
            shares.append(spans / offsets)
            ratios.append(strings / max(others.values())[0])
            cells = [name, corpus, f"{spans:.0f}", f"{shares[-1]:.2f}"]
            cells += [
                f"{speed:.1f} ({share:.1%})" for speed, share in [(strings, over), *others.values()]
            ]
            print(f"| {' | '.join(cells)} | {ratios[-1]:.1f}x |", flush=True)
    print(f"\nMean share of offsets: {statistics.geometric_mean(shares):.2f}.", end=" ")
    print(f"Ratio: mean {statistics.geometric_mean(ratios):.1f}x, worst {min(ratios):.1f}x.")


if __name__ == "__main__":
    main()
