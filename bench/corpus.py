"""Times a corpus job against in-memory `encode_flat` and datatrove, and measures its memory.

Each figure comes from a fresh process, which loads the tokenizer and warms up on half a megabyte
before one timed pass over other text. The job's time is the whole call, up to the synced manifest.
Set-up is what a job with no input takes, mostly to hash the tokenizer.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MB = 1_000_000
BATCH_BYTES = 4 * MB
DATATROVE = ("datatrove==0.10.1", "tokenizers==0.23.3", "orjson", "regex")
DATATROVE_BYTES = 8 * MB
COLUMNS = ["tokenizer", "job, MB/s", "encode_flat, MB/s", "share", "share without set-up"]
COLUMNS += ["datatrove, MB/s", "ratio", "peak memory, MB", "at 10x the input"]


def _timed(work):
    cpu, wall = time.process_time(), time.perf_counter()
    tokens = work()
    return {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu, "tokens": tokens}


def _texts(path):
    """Yields the documents of a file as lists of about BATCH_BYTES."""
    with open(path, "rb") as file:
        while lines := file.readlines(BATCH_BYTES):
            yield [json.loads(line)["text"] for line in lines]


def in_memory(tokenizer, warm_up, path, out):
    import brisktok

    tok = brisktok.load(tokenizer)

    def encode(batches):
        options = {"add_special_tokens": False, "truncation": False}
        return sum(len(tok.encode_flat(texts, **options).ids) for texts in batches)

    encode(_texts(warm_up))
    batches = list(_texts(path))
    return _timed(lambda: encode(batches))


def job(tokenizer, warm_up, path, out):
    import brisktok

    tok = brisktok.load(tokenizer)
    brisktok.corpus.tokenize(tok, warm_up, f"{out}/warm-up")
    reading = _timed(lambda: brisktok.corpus.tokenize(tok, path, f"{out}/timed").tokens)
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    (empty := Path(out, "empty.jsonl")).touch()
    set_up = _timed(lambda: brisktok.corpus.tokenize(tok, empty, f"{out}/empty").tokens)
    return {**reading, "peak": int(status["VmHWM"].split()[0]) * 1024, "set-up": set_up}


def datatrove(tokenizer, warm_up, path, out):
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.pipeline.tokens.tokenizer import DocumentTokenizer

    step = DocumentTokenizer(out, tokenizer, shuffle_documents=False, batch_size=1000)

    def run(path):
        step.run(JsonlReader(os.path.dirname(path), glob_pattern=os.path.basename(path)).run())

    run(warm_up)
    return _timed(lambda: run(path))


def measure(side, tokenizer, path, python=sys.executable):
    with tempfile.TemporaryDirectory(dir=path.parent) as out:
        arguments = [side.__name__, tokenizer, path.with_name("warm-up.jsonl"), path, out]
        call = "import json, sys, bench.corpus as b; _, side, *rest = sys.argv; "
        call += "print(json.dumps(getattr(b, side)(*rest)))"
        root = Path(__file__).parent.parent
        done = subprocess.run([python, "-c", call, *arguments], cwd=root, capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())
    return {**json.loads(done.stdout), "bytes": path.stat().st_size}


def prepare(sources, folder):
    """Writes the warm-up, the timed text, an even sample of it, and ten copies of it."""
    lines = [line + b"\n" for path in sources for line in path.read_bytes().splitlines() if line]
    size = sum(map(len, lines))
    step = max(2, size // (MB // 2))
    (folder / "warm-up.jsonl").write_bytes(b"".join(lines[::step]))
    del lines[::step]
    (folder / "timed.jsonl").write_bytes(timed := b"".join(lines))
    (folder / "sample.jsonl").write_bytes(b"".join(lines[:: max(1, size // DATATROVE_BYTES)]))
    with open(folder / "tenfold.jsonl", "wb") as file:
        file.writelines([timed] * 10)
        # Otherwise the job's own syncs would wait for this.
        os.sync()


def row(name, tokenizer, folder, peer, options):
    timed = folder / "timed.jsonl"
    rounds = [
        [measure(side, tokenizer, timed) for side in (in_memory, job)]
        for _ in range(options.rounds)
    ]
    if any(flat["tokens"] != ours["tokens"] for flat, ours in rounds):
        sys.exit(f"{name}: the job and encode_flat disagree")
    flats, jobs = zip(*rounds, strict=True)
    theirs = [measure(datatrove, tokenizer, folder / "sample.jsonl", peer)]
    flat, ours, other = (
        statistics.median(each["bytes"] / MB / each[options.clock] for each in readings)
        for readings in (flats, jobs, theirs)
    )
    peak = max(each["peak"] for each in jobs) / MB
    tenfold = measure(job, tokenizer, folder / "tenfold.jsonl")["peak"] / MB
    set_up = statistics.median(each["set-up"][options.clock] for each in jobs)
    steady = 1 / (1 / ours - set_up * MB / jobs[0]["bytes"])
    cells = [name, f"{ours:.0f}", f"{flat:.0f}", f"{ours / flat:.0%}", f"{steady / flat:.0%}"]
    cells += [f"{other:.1f}", f"{ours / other:.0f}x", f"{peak:.0f}", f"{tenfold:.0f}"]
    return f"| {' | '.join(cells)} |"


def main():
    from tests.support import CORPORA, TOKENIZERS, data_file, environment, tokenizer_path

    parser = argparse.ArgumentParser(prog="bench.corpus", description=__doc__)
    add = parser.add_argument
    add("--tokenizers", nargs="+", default=["gpt2", "qwen3"], help="or paths")
    add("--corpora", nargs="+", default=CORPORA, help="or paths of .jsonl files; they are joined")
    add("--rounds", type=int, default=3)
    add("--clock", choices=["wall", "cpu"], default="wall", help="cpu suits a busy machine")
    add("--folder", help="where to write, which takes 25 times the text; default: the temp folder")
    options = parser.parse_args()
    peer = environment(*DATATROVE).python
    sources = [
        data_file(f"corpora/{name}.jsonl") if name in CORPORA else Path(name)
        for name in options.corpora
    ]
    with tempfile.TemporaryDirectory(dir=options.folder) as made:
        prepare(sources, folder := Path(made).resolve())
        size = (folder / "timed.jsonl").stat().st_size / MB
        cores = len(os.sched_getaffinity(0))
        print(f"{size:.0f} MB of JSON Lines to npy shards, {cores} cores, {options.clock} clock.\n")
        print(f"| {' | '.join(COLUMNS)} |\n|---{'|--:' * (len(COLUMNS) - 1)}|")
        for name in options.tokenizers:
            path = tokenizer_path(name) if name in TOKENIZERS else Path(name).resolve()
            print(row(name, str(path), folder, peer, options), flush=True)


if __name__ == "__main__":
    main()
