"""Times the path from files to training rows against TRL, `datasets` and transformers, on one core.

Each reading comes from a fresh process, which warms up on other input before one timed pass.
"""

import argparse
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parent.parent
PEERS = ("trl==1.20.0", "datasets==5.2.0", "transformers==5.27.1")
CHAT_MODEL = "SmolLM2-135M-Instruct"
LENGTH = 2048
ROWS_READ = 3000


def _timed(work):
    started = time.perf_counter()
    count = work()
    return {"seconds": time.perf_counter() - started, "count": count}


def _shards(folder, name="shards"):
    from brisktok.corpus import Shards

    return Shards(f"{folder}/{name}")


def _datasets():
    import datasets

    datasets.disable_progress_bars()
    return datasets


def our_packing(folder):
    """From opening the shards until any row can be read."""

    def pack():
        shards = _shards(folder)
        shards.packed(LENGTH, whole_documents=True)[0]
        return shards.manifest["tokens"]

    _shards(folder)[:10].packed(LENGTH, whole_documents=True)
    return _timed(pack)


def their_packing(folder):
    from trl.data_utils import pack_dataset

    documents = _datasets().Dataset.from_file(f"{folder}/documents.arrow", in_memory=True)
    pack_dataset(documents.select(range(10)), LENGTH, "bfd_split")
    reading = _timed(lambda: len(pack_dataset(documents, LENGTH, "bfd_split")))
    tokens = sum(len(chunk.values) for chunk in documents.data["input_ids"].chunks)
    return {**reading, "count": tokens}


def _read_shuffled(rows):
    warm_up, *order = random.Random(0).sample(range(len(rows)), min(len(rows), ROWS_READ))
    rows[warm_up]
    return _timed(lambda: sum(len(rows[index]["labels"]) == LENGTH for index in order))


def our_rows(folder):
    return _read_shuffled(_shards(folder).packed(LENGTH, whole_documents=True))


def their_rows(folder):
    return _read_shuffled(
        _datasets().Dataset.from_file(f"{folder}/rows.arrow").with_format("numpy")
    )


def our_chat(folder):
    import brisktok

    tok = brisktok.load(Path(folder, "model").read_text())

    def job(name):
        with tempfile.TemporaryDirectory(dir=folder) as out:
            return brisktok.corpus.tokenize(tok, f"{folder}/{name}.jsonl", out, chat=True).tokens

    job("warm-up")
    return _timed(lambda: job("chats"))


def their_chat(folder):
    """With TRL's template for the model, which has the marks that transformers' mask needs."""
    from transformers import PreTrainedTokenizerFast
    from trl.chat_template_utils import get_training_chat_template

    datasets = _datasets()
    # AutoTokenizer would rebuild this model's pipeline, and give a few other ids.
    tok = PreTrainedTokenizerFast.from_pretrained(Path(folder, "model").read_text())
    options = {
        "chat_template": get_training_chat_template(tok),
        "return_assistant_tokens_mask": True,
    }

    def encode(batch):
        encoded = tok.apply_chat_template(batch["messages"], **options)
        return {key: encoded[key] for key in ("input_ids", "assistant_masks")}

    def job(name):
        with tempfile.TemporaryDirectory(dir=folder) as cache:
            chats = datasets.Dataset.from_json(f"{folder}/{name}.jsonl", cache_dir=cache)
            # Given a fingerprint, it spends no time on hashing the tokenizer.
            done = chats.map(encode, batched=True, remove_columns="messages", new_fingerprint=name)
            return sum(len(chunk.values) for chunk in done.data["input_ids"].chunks)

    job("warm-up")
    return _timed(lambda: job("chats"))


def index(folder, millions, whole):
    """For documents whose lengths are drawn from those of the corpora, cut to a row's length."""
    from brisktok import _native

    def megabytes(key):
        lines = Path("/proc/self/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(key)) * 1024 / 1e6

    sample = (_shards(folder).lengths % LENGTH + 1).astype(np.uint32)
    lengths = np.resize(sample, int(millions) * 10**6)
    before = megabytes("VmRSS")
    kept = []
    reading = _timed(lambda: kept.append(_native.RowIndex(lengths, LENGTH, 0, whole == "True")))
    return {**reading, "kept": megabytes("VmRSS") - before, "peak": megabytes("VmHWM") - before}


def measure(side, *arguments, python=sys.executable):
    call = (
        "import json, os, sys; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);"
        "import bench.training_data as b; print(json.dumps(getattr(b, sys.argv[1])(*sys.argv[2:])))"
    )
    command = [python, "-c", call, side.__name__, *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def _conversations(texts):
    """Of two to eight turns, each a run of paragraphs of at least 200 characters."""
    rng = random.Random(0)

    def turns():
        turn = ""
        for paragraph in (paragraph for text in texts for paragraph in text.split("\n\n")):
            turn += f"{paragraph}\n\n"
            if len(turn) >= 200:
                yield turn.strip()[:4000]
                turn = ""

    contents = turns()
    while True:
        roles = ["user", "assistant"] * rng.randint(1, 4)
        said = list(itertools.islice(contents, len(roles)))
        if len(said) < len(roles):
            return
        pairs = zip(roles, said, strict=True)
        yield {"messages": [{"role": role, "content": content} for role, content in pairs]}


def prepare(folder, chats):
    """Writes the inputs of both sides, and returns how full the rows of each corpus are."""
    import pyarrow as pa

    from brisktok.corpus import tokenize
    from tests.support import CORPORA, corpus, data_file, hub_folder, tokenizer_path

    def write_table(name, columns):
        table = pa.table(columns)
        with pa.ipc.new_stream(folder / name, table.schema) as writer:
            writer.write_table(table, 1000)

    inputs = [data_file(f"corpora/{name}.jsonl") for name in CORPORA]
    tokenize(tokenizer_path("gpt2"), inputs, folder / "shards", eos="<|endoftext|>")
    shards = _shards(folder)
    write_table("documents.arrow", {"input_ids": [ids.astype(np.int32) for ids in shards]})
    rows = list(shards.packed(LENGTH, whole_documents=True))
    write_table("rows.arrow", {key: [row[key] for row in rows] for key in rows[0]})

    (folder / "model").write_text(str(hub_folder(CHAT_MODEL)))
    lines = (json.dumps(record) + "\n" for record in _conversations(corpus("english")))
    for name, count in [("warm-up", 100), ("chats", chats)]:
        (folder / f"{name}.jsonl").write_text("".join(itertools.islice(lines, count)))

    fills = {}
    first = 0
    for name in CORPORA:
        part = shards[first : (first := first + len(corpus(name)))]
        fills[name] = part.lengths.sum() / LENGTH / len(part.packed(LENGTH, whole_documents=True))
    return fills


RACES = {
    "packing": ("Best-fit packing, M tokens/s", 1e6, our_packing, their_packing),
    "rows": ("Reading shuffled packed rows, rows/s", 1, our_rows, their_rows),
    "chat": ("A chat job, files to shards, M tokens/s", 1e6, our_chat, their_chat),
}


def race(name, folder, peer, rounds):
    title, unit, ours, theirs = RACES[name]
    readings = [
        (measure(ours, folder), measure(theirs, folder, python=peer)) for _ in range(rounds)
    ]
    if any(one["count"] != other["count"] for one, other in readings):
        sys.exit(f"{name}: the two sides did different work: {readings[0]}")
    fast, slow = (
        statistics.median(each["count"] / each["seconds"] / unit for each in side)
        for side in zip(*readings, strict=True)
    )
    return f"| {title} | {fast:,.1f} | {slow:,.1f} | {fast / slow:.1f}x |"


def index_row(folder, millions, whole, rounds):
    readings = [measure(index, folder, millions, whole) for _ in range(rounds)]
    seconds, kept, peak = (
        statistics.median(each[key] for each in readings) for key in ("seconds", "kept", "peak")
    )
    kind = "whole" if whole else "end to end"
    return f"| {millions} million, {kind} | {seconds:.2f} | {kept:.0f} | {peak:.0f} |"


def main():
    from tests.support import environment

    parser = argparse.ArgumentParser(prog="bench.training_data", description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=[*RACES, "index"], default=[*RACES, "index"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chats", type=int, default=3000, help="conversations in the chat job")
    parser.add_argument("--peer", help=f"a Python that has {', '.join(PEERS)}; else one is made")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as made:
        fills = prepare(folder := Path(made), options.chats)
        os.sync()
        print("Rows filled:", ", ".join(f"{name} {fill:.2%}" for name, fill in fills.items()))
        if races := [name for name in options.suites if name in RACES]:
            peer = options.peer or environment(*PEERS).python
            print("\n| One core | brisktok | Peer | Ratio |\n|---|--:|--:|--:|")
            for name in races:
                print(race(name, folder, peer, options.rounds), flush=True)
        if "index" in options.suites:
            print("\n| Documents | Seconds | MB kept | Peak MB |\n|---|--:|--:|--:|")
            for millions, whole in itertools.product([1, 10], [False, True]):
                print(index_row(folder, millions, whole, options.rounds), flush=True)


if __name__ == "__main__":
    main()
