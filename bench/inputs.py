"""Texts and tokenizer files, prepared once in a form that loads quickly."""

import base64
import functools
import itertools
import json
import lzma
import os
import pickle
import random
import zlib
from pathlib import Path

from tests.support import CORPORA, TOKENIZERS, corpus, data_file, hub_file, tokenizer_path
from tests.support.data import CACHE

from .worker import MB

FOLDER = CACHE / "bench"
# Tune on one half of each corpus, and report on the other.
HALF = os.environ.get("BRISKTOK_BENCH_HALF", "report")
WARM_UP_BYTES, BATCH_BYTES, MADE_TEXT_BYTES = MB // 2, 4 * MB, 8 * MB
ADDED_TOKENS = [f"<|extra_{number}|>" for number in range(5000)]
SPECIAL_TOKENS = ["<|endoftext|>", "<s>", "</s>", "[SEP]"]


def _half(name):
    texts = corpus(name)
    middle = len(texts) // 2
    return {"tuning": texts[:middle], "report": texts[middle:]}[HALF]


def _take(texts, size):
    """Takes documents from an iterator until they reach `size` bytes."""
    taken, sizes = [], []
    for text in texts:
        taken.append(text)
        sizes.append(len(text.encode()))
        size -= sizes[-1]
        if size <= 0:
            break
    return taken, sizes


def _mixed():
    parts = [_take(iter(corpus(name)), MADE_TEXT_BYTES // len(CORPORA))[0] for name in CORPORA]
    texts = list(itertools.chain(*parts))
    random.Random(0).shuffle(texts)
    return texts


def _base64():
    rng = random.Random(0)
    return [base64.b64encode(rng.randbytes(6000)).decode() for _ in range(MADE_TEXT_BYTES // 8000)]


def _minified():
    return _take(("".join(text.split()) for text in corpus("code")), MADE_TEXT_BYTES)[0]


def _sprinkled(tokens):
    rng = random.Random(0)

    def sprinkle(text):
        return " ".join(w + rng.choice(tokens) * (rng.random() < 0.3) for w in text.split(" "))

    return _take(map(sprinkle, corpus("english")), MADE_TEXT_BYTES)[0]


MADE_TEXTS = {
    "mixed": _mixed,
    "base64": _base64,
    "minified-code": _minified,
    "special-tokens": lambda: _sprinkled(SPECIAL_TOKENS),
    "added-tokens": lambda: _sprinkled(ADDED_TOKENS),
}


def _read_documents(path):
    """JSON Lines with a "text" field, or plain text with blank lines between documents."""
    opener = lzma.open if path.suffix.lower() == ".xz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            if ".jsonl" in path.name.lower():
                return [json.loads(line)["text"] for line in file if line.strip()]
            return [text for text in file.read().split("\n\n") if text]
    except (OSError, ValueError, KeyError) as error:
        raise SystemExit(
            f'{path}: expected UTF-8 text, or JSON Lines with "text": {error!r}'
        ) from None


def prepared(name, write):
    target = FOLDER / name
    if not target.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        partial = FOLDER / f"partial-{os.getpid()}"
        partial.write_bytes(write())
        partial.replace(target)
    return target


@functools.cache
def text_file(name):
    """A corpus, a made text or a user's file, as pickled batches. The first is the warm-up."""
    if name in CORPORA:
        label, documents = f"{name}-{HALF}", functools.partial(_half, name)
    elif name in MADE_TEXTS:
        label, documents = name, MADE_TEXTS[name]
    else:
        path = Path(name)
        label = f"{path.name}-{zlib.crc32(path.read_bytes()):08x}"
        documents = functools.partial(_read_documents, path)

    def write():
        texts = iter(documents())
        batches = [_take(texts, WARM_UP_BYTES)]
        while (batch := _take(texts, BATCH_BYTES))[0]:
            batches.append(batch)
        if len(batches) < 2:
            raise SystemExit(f"{name}: the warm-up takes its first 0.5 MB, and nothing is left")
        return b"".join(map(pickle.dumps, batches))

    return prepared(f"{label}.pickle", write)


def _with_added_tokens(spec):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    numbered = enumerate(ADDED_TOKENS, len(spec["model"]["vocab"]))
    spec["added_tokens"] += [{"id": id, "content": text, **flags} for id, text in numbered]


VARIANTS = {"5000-added": _with_added_tokens}
OWN_FILES = {
    "llama2.model": lambda: data_file("tokenizers/llama2/tokenizer.model"),
    "xlm-roberta.model": lambda: hub_file("xlm-roberta-base", "sentencepiece.bpe.model"),
    "cl100k.tiktoken": lambda: _ranks("cl100k_base"),
    "o200k.tiktoken": lambda: _ranks("o200k_base"),
}


def _ranks(name):
    data_file(f"tokenizers/openai/{name}.meta.json")
    return data_file(f"tokenizers/openai/{name}.tiktoken")


@functools.cache
def tokenizer_file(name):
    """A test tokenizer, "NAME+VARIANT", one of OWN_FILES, or a user's file."""
    if name in OWN_FILES:
        return OWN_FILES[name]()
    base, _, variant = name.partition("+")
    if base not in TOKENIZERS:
        return Path(name)

    def write():
        original = tokenizer_path(base).read_bytes()
        spec = json.loads(original)
        if variant:
            VARIANTS[variant](spec)
        elif not (spec.get("truncation") or spec.get("padding")):
            return original
        # Stored truncation would let an engine skip most of the text.
        return json.dumps(
            {**spec, "truncation": None, "padding": None}, ensure_ascii=False
        ).encode()

    return prepared(f"{name}.json", write)
