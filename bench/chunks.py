"""Times `chunk` against `encode_flat(offsets=True)` and other splitters.

Every reading is of the same documents, after the same warm-up, in a process that has seen no other
text. A trial first picks the tokenizer that serves each of the other splitters best.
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
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from .engines import ENGINES
from .worker import MB, Source

MAX_TOKENS = 256
#: A shorter trial favours a tokenizer whose cache starts well over one that ends up faster.
TRIAL_MEGABYTES = 1.5
TOKENIZERS = ["gpt2", "all-MiniLM-L6-v2", "xlm-roberta-base"]
PACKAGES = (
    "chonkie==1.7.0",
    "langchain-text-splitters==1.1.3",
    "semantic-text-splitter==0.33.1",
    "semchunk==4.1.1",
)
#: The fastest in the main benchmark, each with its quickest way to count one text's tokens.
COUNTERS = {
    "tokie": lambda tok: tok.count_tokens,
    "gigatoken": lambda tok: lambda text: len(tok.encode(text)),
    "nanotoken": lambda tok: lambda text: len(tok.encode(text, add_special_tokens=False)),
    "fastokens": lambda tok: lambda text: len(tok.encode(text, add_special_tokens=False)),
}
SPLITTERS = [
    "semantic-text-splitter",
    "semchunk",
    "langchain",
    "chonkie, tokens",
    "chonkie, recursive",
]
CLOCKS = {"wall": time.perf_counter, "cpu": time.process_time}
OUR_CALLS = {
    "offsets": lambda tok, texts: tok.encode_flat(texts, offsets=True),
    "spans": lambda tok, texts: tok.chunk(texts, MAX_TOKENS),
    "strings": lambda tok, texts: list(tok.chunk(texts, MAX_TOKENS)),
}


def _our_call(engine, job):
    return lambda texts: OUR_CALLS[job["call"]](engine.tokenizer, texts)


def _for_chonkie(engine, count):
    """chonkie encodes and decodes too. It has an adapter of its own for tokie."""
    from chonkie.tokenizer import AutoTokenizer

    class Adapter(AutoTokenizer):
        encode = staticmethod(engine.one)
        decode = staticmethod(engine.decode)
        count_tokens = staticmethod(count)

        def decode_batch(self, rows):
            return list(map(engine.decode, rows))

    return engine.tokenizer if engine.module == "tokie" else Adapter(engine.tokenizer)


def _splitter(engine, job):
    import semchunk
    from chonkie import RecursiveChunker, TokenChunker
    from langchain_text_splitters import RecursiveCharacterTextSplitter
    from semantic_text_splitter import TextSplitter

    count = COUNTERS[engine.module](engine.tokenizer)
    room = job["room"]
    match job["call"]:
        case "semantic-text-splitter":
            split = TextSplitter.from_callback(count, room).chunks
        case "semchunk":
            split = semchunk.chunkerify(count, room)
        case "langchain":
            options = {"chunk_size": room, "chunk_overlap": 0, "length_function": count}
            split = RecursiveCharacterTextSplitter(**options).split_text
        case "chonkie, tokens":
            split = TokenChunker(_for_chonkie(engine, count), room).chunk
        case "chonkie, recursive":
            split = RecursiveChunker(_for_chonkie(engine, count), room).chunk
    return lambda texts: [split(text) for text in texts]


#: The engine of a worker, which its forks inherit unused.
_loaded = None


def _read(job):
    """Megabytes a second, and the chunks if they are strings."""
    os.sched_setaffinity(0, job["cores"])
    call = (_our_call if job["call"] in OUR_CALLS else _splitter)(_loaded, job)
    source = Source(job["corpus"], job["megabytes"])
    call(source.warm_up())
    size = seconds = 0
    results = []
    for texts, batch_size in source.batches():
        start = CLOCKS[job["clock"]]()
        results.append(call(texts))
        seconds += CLOCKS[job["clock"]]() - start
        size += batch_size
    rows = (row for result in results if isinstance(result, list) for row in result)
    return size / MB / seconds, [getattr(chunk, "text", chunk) for row in rows for chunk in row]


def work(name, tokenizer, jobs):
    """A reading for each job, each in a fork. None if the engine lacks this kind of model."""
    global _loaded
    engine = ENGINES[name]
    module = importlib.import_module(engine.module)
    try:
        _loaded = engine(module, tokenizer)
    except Exception:
        return None
    if name in COUNTERS:
        _splitter(_loaded, jobs[0])  # so that the forks needn't import
    readings = []
    for job in jobs:
        with ProcessPoolExecutor(1, get_context("fork")) as fork:
            readings.append(fork.submit(_read, job).result())
    return readings


def measure(python, engine, tokenizer, jobs):
    call = "import json, pickle, sys, bench.chunks as b; "
    call += "pickle.dump(b.work(*json.load(sys.stdin)), sys.stdout.buffer)"
    request = json.dumps([engine, tokenizer, jobs])
    done = subprocess.run(
        [python, "-c", call],
        input=request.encode(),
        cwd=Path(__file__).parent.parent,
        # NumPy's threads would spin on the other cores for a while after it is imported.
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        preexec_fn=lambda: os.sched_setaffinity(0, jobs[0]["cores"]),
    )
    if done.returncode:
        sys.exit(done.stderr.decode())
    return pickle.loads(done.stdout)


class Race:
    """The readings for one tokenizer."""

    def __init__(self, path, python, options):
        import brisktok

        self.path = path
        self.python = python
        self.options = options
        self.tok = brisktok.load(path)
        self.cores = sorted(os.sched_getaffinity(0))

    def _job(self, corpus, call, **changes):
        job = {"corpus": corpus, "call": call, "room": MAX_TOKENS - self.tok.count("")}
        job |= {"megabytes": self.options.megabytes, "clock": self.options.clock}
        return job | {"cores": self.cores[-1:]} | changes

    def _medians(self, python, engine, jobs):
        """For each job: its median speed, and the share of its chunks that are over the limit."""
        readings = measure(python, engine, self.path, jobs * self.options.rounds)
        for nth in range(len(jobs)):
            speeds, chunks = zip(*readings[nth :: len(jobs)], strict=True)
            over = (self.tok.count(chunks[0]) > MAX_TOKENS).sum() / max(1, len(chunks[0]))
            yield statistics.median(speeds), over

    def ours(self, corpus):
        jobs = [self._job(corpus, call) for call in OUR_CALLS]
        found = dict(zip(OUR_CALLS, self._medians(sys.executable, "brisktok", jobs), strict=True))
        shared = self._job(corpus, "spans", cores=self.cores, clock="wall")
        return found | {"all cores": next(self._medians(sys.executable, "brisktok", [shared]))}

    def others(self, corpora):
        """By corpus and splitter: its speed, its share over the limit, and its tokenizer."""
        trials = {(corpus, call): [] for corpus in corpora for call in SPLITTERS}
        for engine in COUNTERS:
            jobs = [self._job(*case, megabytes=TRIAL_MEGABYTES) for case in trials]
            readings = measure(self.python, engine, self.path, jobs) or []
            for tried, (speed, _) in zip(trials.values(), readings, strict=False):
                tried.append((speed, engine))
        found = {}
        for engine in COUNTERS:
            if cases := [case for case, tried in trials.items() if max(tried)[1] == engine]:
                medians = self._medians(self.python, engine, [self._job(*case) for case in cases])
                for case, reading in zip(cases, medians, strict=True):
                    found[case] = (*reading, engine)
        return found


def main():
    from tests.support import CORPORA, environment

    from .inputs import text_file, tokenizer_file

    parser = argparse.ArgumentParser(prog="bench.chunks", description=__doc__)
    add = parser.add_argument
    add("--tokenizers", nargs="+", default=TOKENIZERS, help="or paths of tokenizer.json files")
    add("--corpora", nargs="+", default=CORPORA, help="or paths of .jsonl or text files")
    add("--rounds", type=int, default=3)
    add("--megabytes", type=float, default=4, help="of each corpus, after the warm-up")
    add("--clock", choices=CLOCKS, default="wall", help="cpu suits a busy machine")
    options = parser.parse_args()
    python = environment(*PACKAGES, *(ENGINES[name].requirement for name in COUNTERS)).python
    corpora = {name: str(text_file(name)) for name in options.corpora}
    columns = ["`chunk`", "Share of offsets", "All cores", "As strings", *SPLITTERS, "Ratio"]
    print(f"| Tokenizer | Text | {' | '.join(columns)} |\n|---|---{'|--:' * len(columns)}|")
    shares = []
    ratios = []
    for name in options.tokenizers:
        race = Race(str(tokenizer_file(name).resolve()), python, options)
        found = race.others(corpora.values())
        for corpus, path in corpora.items():
            ours = race.ours(path)
            others = [found[path, call] for call in SPLITTERS]
            shares.append(ours["spans"][0] / ours["offsets"][0])
            ratios.append(ours["strings"][0] / max(others)[0])
            cells = [name, corpus, f"{ours['spans'][0]:.0f}", f"{shares[-1]:.2f}"]
            cells += [f"{ours['all cores'][0]:.0f}", "{:.1f} ({:.1%})".format(*ours["strings"])]
            cells += [f"{speed:.1f} {engine[0]} ({over:.1%})" for speed, over, engine in others]
            print(f"| {' | '.join(cells)} | {ratios[-1]:.1f}x |", flush=True)
    print(f"\nMean share of offsets: {statistics.geometric_mean(shares):.2f}.", end=" ")
    print(f"Ratio: mean {statistics.geometric_mean(ratios):.1f}x, worst {min(ratios):.1f}x.")


if __name__ == "__main__":
    main()
