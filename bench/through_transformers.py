"""Times transformers' own calls with and without brisktok, and prints a Markdown table."""

import argparse
import copy
import gc
import hashlib
import json
import os
import statistics
import subprocess
import sys
import time

from tests.support import CORPORA, HUB_TOKENIZERS, ROOT, Unavailable, corpus, hub_folder

MODELS = ("bert-base-uncased", "gpt2", "xlm-roberta-base")
CLOCKS = {"wall": time.perf_counter, "cpu": time.process_time}
BATCH, BATCHES, WARM_BATCHES, SINGLES = 256, 12, 2, 5000
PASSAGE, SENTENCE = 1000, 100
TASKS = {
    "batch": f"{BATCH} texts of {PASSAGE:,} characters, padded to numpy",
    "single": f"one text of {SENTENCE} characters",
    "backend": "`deepcopy` of the backend",
    "whole": "`deepcopy` of the transformers tokenizer",
}


def fresh_inputs(corpus_name):
    """Batches and single texts. No stretch of the corpus is in two of them."""
    wanted = BATCH * (WARM_BATCHES + BATCHES)
    passages = [
        document[start : start + PASSAGE]
        for document in corpus(corpus_name)
        for start in range(0, len(document) - PASSAGE + 1, PASSAGE)
    ]
    batches = [passages[start : start + BATCH] for start in range(0, wanted, BATCH)]
    rest = "".join(passages[wanted : wanted + SINGLES * SENTENCE // PASSAGE])
    return batches, [rest[start : start + SENTENCE] for start in range(0, len(rest), SENTENCE)]


def time_once(route, model, corpus_name, clock):
    """The seconds that each task takes a call, and a digest of what the calls gave."""
    import brisktok

    if route == "install":
        brisktok.install()
    from transformers import AutoTokenizer

    tok = AutoTokenizer.from_pretrained(hub_folder(model))
    tok = brisktok.accelerate(tok) if route == "accelerate" else tok
    tok.pad_token = tok.pad_token or tok.eos_token
    batches, singles = fresh_inputs(corpus_name)
    now, digest = CLOCKS[clock], hashlib.sha256()

    def seconds(function, inputs, check=lambda result: b""):
        gc.collect()
        total = 0.0
        for each in inputs:
            start = now()
            result = function(each)
            total += now() - start
            digest.update(check(result))
            del result
        return total / len(inputs)

    def encode_batch(texts):
        return tok(texts, padding=True, truncation=True, max_length=512, return_tensors="np")

    def encode_each(texts):
        return [tok(text)["input_ids"] for text in texts]

    def arrays(batch):
        return b"".join(array.tobytes() for array in batch.values())

    seconds(encode_batch, batches[:WARM_BATCHES])
    reading = {
        "batch": seconds(encode_batch, batches[WARM_BATCHES:], arrays),
        "single": seconds(encode_each, [singles], lambda ids: repr(ids).encode()) / len(singles),
        "backend": seconds(copy.deepcopy, [tok.backend_tokenizer]),
        "whole": seconds(copy.deepcopy, [tok]),
    }
    return {**reading, "digest": digest.hexdigest()}


def in_fresh_process(*arguments):
    command = [sys.executable, "-m", __spec__.name, "--one", json.dumps(arguments)]
    env = {**os.environ, "TOKENIZERS_PARALLELISM": "true", "TRANSFORMERS_VERBOSITY": "error"}
    done = subprocess.run(command, cwd=ROOT, env=env, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def parse_arguments():
    parser = argparse.ArgumentParser(prog=f"python -m {__spec__.name}", description=__doc__)
    add = parser.add_argument
    add("--models", nargs="+", choices=HUB_TOKENIZERS, default=MODELS, metavar="MODEL")
    add("--corpus", choices=CORPORA, default="english")
    add("--route", choices=["install", "accelerate"], default="install")
    add("--rounds", type=int, default=1)
    add("--clock", choices=CLOCKS, default="wall", help="cpu suits a busy machine")
    add("--one", help=argparse.SUPPRESS)
    return parser.parse_args()


def main():
    options = parse_arguments()
    if options.one:
        print(json.dumps(time_once(*json.loads(options.one))))
        return
    corpus(options.corpus, 1)
    print("| Model | Call | tokenizers, ms | brisktok, ms | Speed |\n|---|---|--:|--:|--:|")
    for model in options.models:
        hub_folder(model)
        job = (model, options.corpus, options.clock)
        rounds = [
            [in_fresh_process(route, *job) for route in ("reference", options.route)]
            for _ in range(options.rounds)
        ]
        if any(theirs["digest"] != ours["digest"] for theirs, ours in rounds):
            sys.exit(f"brisktok's results differ from the reference's for {model}")
        for task, label in TASKS.items():
            theirs, ours = (statistics.median(r[side][task] for r in rounds) for side in (0, 1))
            cells = f"{theirs * 1e3:,.3f} | {ours * 1e3:,.3f} | {theirs / ours:,.1f}x"
            print(f"| {model} | {label} | {cells} |", flush=True)


if __name__ == "__main__":
    try:
        main()
    except Unavailable as error:
        sys.exit(str(error))
