"""Huge texts with nowhere to cut, and checksums of the reference's answers for them.

The reference needs minutes for these, so its answers are stored. To store them again, run
`python -m tests.stress.runs`.
"""

import hashlib
import json
import random
import string
from pathlib import Path

import numpy

from tests.support import tokenizer_path

ANSWERS = Path(__file__).with_name("runs.json")
BYTES = 5_000_000
MODELS = {
    "byte-level-bpe": "gpt2",
    "sentencepiece-bpe": "llama2",
    "wordpiece": "bert-base-uncased",
    "unigram": "t5-small",
    "word-level": "bert-base-uncased",
}
ALPHABETS = {
    "one-letter": "a",
    "spaces": " ",
    "newlines": "\n",
    "digits": string.digits,
    "combining-marks": "\u0301\u0323\u0308",
    "random-letters": string.ascii_lowercase,
    "han": [chr(point) for point in range(0x4E00, 0x6000)],
    "special-tokens": ["<|endoftext|></s>[SEP]"],
}


def tokenizer_json(model):
    text = tokenizer_path(MODELS[model]).read_text(encoding="utf-8")
    if model != "word-level":
        return text
    spec = json.loads(text)
    spec["model"] = {"type": "WordLevel", "vocab": spec["model"]["vocab"], "unk_token": "[UNK]"}
    return json.dumps(spec)


def run_of(kind, size):
    alphabet = ALPHABETS[kind]
    count = size // len(alphabet[0].encode())
    if len(alphabet) == 1:
        return alphabet[0] * count
    draws = numpy.frombuffer(random.Random(0).randbytes(2 * count), "<u2") % len(alphabet)
    return numpy.array(list(map(ord, alphabet)), "<u4")[draws].tobytes().decode("utf-32-le")


def checksums(ids, offsets):
    def checksum(values):
        return hashlib.sha256(numpy.asarray(values, "<u4").tobytes()).hexdigest()[:16]

    return f"{len(ids)} tokens, ids {checksum(ids)}, offsets {checksum(offsets)}"


def _store_answers():
    import tokenizers

    answers = {}
    for model in MODELS:
        reference = tokenizers.Tokenizer.from_str(tokenizer_json(model))
        for kind in ALPHABETS:
            encoding = reference.encode(run_of(kind, BYTES))
            answers[f"{model}/{kind}"] = checksums(encoding.ids, encoding.offsets)
    ANSWERS.write_text(json.dumps(answers, indent=2) + "\n")


if __name__ == "__main__":
    _store_answers()
