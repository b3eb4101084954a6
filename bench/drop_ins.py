"""Times the calls of tiktoken and of `tokenizers` 1.x with and without brisktok, as a table."""

import argparse
import gc
import hashlib
import itertools
import statistics
import sys
import time

from tests.support import CORPORA, ROOT, Unavailable, corpus, environment, tokenizer_path
from tests.support.ranks import tiktoken_variables

MODELS = {
    "tiktoken": ("cl100k_base", "o200k_base"),
    "tokenizers": ("gpt2", "llama3", "bert-base-uncased"),
}
PEERS = {"tiktoken": "tiktoken==0.14.0", "tokenizers": "tokenizers==1.0.1"}
# The characters that the warm-up and then each task get. No text is in two of them.
WARM_UP, DOCUMENTS, CALLS = 500_000, 2_000_000, 1_000_000
SHORT, STREAMED_IDS = 200, 100_000


class Stopwatch:
    """Keeps each task's microseconds for one unit of work, and a digest of what the tasks gave."""

    def __init__(self, corpus_name):
        self.documents = iter(corpus(corpus_name))
        self.readings = {}
        self.digest = hashlib.sha256()

    def fresh_documents(self, characters):
        taken = []
        while characters > 0:
            taken.append(next(self.documents))
            characters -= len(taken[-1])
        return taken

    def fresh_calls(self):
        text = "".join(self.fresh_documents(CALLS))
        return [text[start : start + SHORT] for start in range(0, len(text), SHORT)]

    def time(self, label, function, inputs, units=None):
        """Each result is dropped before the next call, as a server's would be."""
        gc.collect()
        start = time.perf_counter()
        for each in inputs:
            result = function(each)
        self.readings[label] = (time.perf_counter() - start) * 1e6 / (units or len(inputs))
        self.digest.update(repr(result).encode())

    def time_both_ways(self, encode, decode):
        """Gives the documents' ids."""
        for text in self.fresh_documents(WARM_UP):
            decode(encode(text))
        documents = self.fresh_documents(DOCUMENTS)
        self.time("`encode`, a kB of documents", encode, documents, kilobytes(documents))
        self.time(f"`encode`, {SHORT} characters", encode, self.fresh_calls())
        rows = [encode(text) for text in documents]
        self.time("`decode`, 1,000 ids", decode, rows, sum(map(len, rows)) / 1000)
        return rows


def kilobytes(texts):
    return sum(len(text.encode()) for text in texts) / 1000


def time_tiktoken(watch, name):
    import tiktoken

    encoding = tiktoken.get_encoding(name)
    watch.time_both_ways(encoding.encode, encoding.decode)


def time_tokenizers(watch, name):
    import tokenizers

    compiled = tokenizers.Tokenizer.from_file(tokenizer_path(name)).compile()
    tokenizers.set_max_threads(1)
    rows = watch.time_both_ways(lambda text: compiled.encode(text).ids, compiled.decode)
    cut = tokenizers.Truncation(32)
    label = f"`encode`, {SHORT} characters, cut to 32"
    watch.time(label, lambda text: compiled.encode(text, truncation=cut).ids, watch.fresh_calls())
    ids = list(itertools.islice(itertools.chain(*rows), STREAMED_IDS))
    watch.time("a stream's `step`", compiled.decode_stream().step, ids)
    tokenizers.set_max_threads(None)
    batch = watch.fresh_documents(DOCUMENTS)

    def encode_batch(texts):
        return [encoding.ids for encoding in compiled.encode_batch(texts)]

    watch.time("`encode_batch`, a kB, all cores", encode_batch, [batch], kilobytes(batch))


def time_once(library, name, corpus_name, on_brisktok):
    if on_brisktok:
        import brisktok

        brisktok.install(library)
        brisktok.set_num_threads(1)
    watch = Stopwatch(corpus_name)
    (time_tiktoken if library == "tiktoken" else time_tokenizers)(watch, name)
    return [watch.readings, watch.digest.hexdigest()]


def in_fresh_process(*request):
    where = environment(*PEERS.values(), "filelock")
    code = "from bench.drop_ins import time_once; result = time_once(*request)"
    variables = {"PYTHONPATH": str(ROOT), **tiktoken_variables()}
    return where.call(code, request, with_brisktok=True, env=variables)


def main():
    parser = argparse.ArgumentParser(prog=f"python -m {__spec__.name}", description=__doc__)
    parser.add_argument("--models", nargs="+", choices=[*itertools.chain(*MODELS.values())])
    parser.add_argument("--corpus", choices=CORPORA, default="english")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    print("| API | Model | Call | Its own, µs | brisktok, µs | Speed |\n|---|---|---|--:|--:|--:|")
    for library, names in MODELS.items():
        for name in filter(lambda name: name in (options.models or names), names):
            rounds = [
                [in_fresh_process(library, name, options.corpus, ours) for ours in (False, True)]
                for _ in range(options.rounds)
            ]
            if any(theirs[1] != ours[1] for theirs, ours in rounds):
                sys.exit(f"brisktok's results differ from those of {library} for {name}")
            for task in rounds[0][0][0]:
                theirs, ours = (
                    statistics.median(r[side][0][task] for r in rounds) for side in (0, 1)
                )
                cells = f"{theirs:.3g} | {ours:.3g} | {theirs / ours:.1f}x"
                print(f"| {library} | {name} | {task} | {cells} |", flush=True)


if __name__ == "__main__":
    try:
        main()
    except Unavailable as error:
        sys.exit(str(error))
