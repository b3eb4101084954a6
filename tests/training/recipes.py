"""Builds and trains the same tokenizer in brisktok and in the reference."""

import functools
import json
import random

import tokenizers

import brisktok

LIBRARIES = (brisktok, tokenizers)
MODELS = ("BPE", "WordPiece", "WordLevel", "Unigram")
SPECIAL_TOKENS = ["[UNK]", "<s>"]

PIPELINES = {
    "none": lambda library: (None, None),
    "whitespace": lambda library: (None, library.pre_tokenizers.Whitespace()),
    "byte-level": lambda library: (library.normalizers.NFC(), library.pre_tokenizers.ByteLevel()),
    "metaspace": lambda library: (library.normalizers.NFKC(), library.pre_tokenizers.Metaspace()),
    "first-space": lambda library: (
        library.normalizers.Strip(),
        library.pre_tokenizers.Metaspace(prepend_scheme="first", split=False),
    ),
    "bert": lambda library: (
        library.normalizers.BertNormalizer(),
        library.pre_tokenizers.BertPreTokenizer(),
    ),
}


def untrained(library, model, pipeline="whitespace"):
    unknown = {} if model == "Unigram" else {"unk_token": "[UNK]"}
    tokenizer = library.Tokenizer(getattr(library.models, model)(**unknown))
    tokenizer.normalizer, tokenizer.pre_tokenizer = PIPELINES[pipeline](library)
    return tokenizer


def trainer(library, model, **options):
    defaults = {"show_progress": False, "special_tokens": SPECIAL_TOKENS}
    if model == "Unigram":
        defaults["unk_token"] = "[UNK]"
    name = "Bpe" if model == "BPE" else model
    return getattr(library.trainers, f"{name}Trainer")(**{**defaults, **options})


def trained(library, model, texts, pipeline="whitespace", **options):
    tokenizer = untrained(library, model, pipeline)
    tokenizer.train_from_iterator(texts, trainer(library, model, **options))
    return tokenizer


def saved(tokenizer):
    return json.loads(tokenizer.to_str())


_ZIPF_WEIGHTS = [1 / rank for rank in range(1, 5001)]


@functools.cache
def _lexicon(letters):
    rng, weights = random.Random(letters), _ZIPF_WEIGHTS[: len(letters)]
    return ["".join(rng.choices(letters, weights, k=rng.randint(1, 9))) for _ in _ZIPF_WEIGHTS]


def prose(seed, lines, letters="etaoinshrdlu"):
    """Lines of made-up words, with some letters and words much commoner than others."""
    drawn = random.Random(seed).choices(_lexicon(letters), _ZIPF_WEIGHTS, k=lines * 10)
    return [" ".join(drawn[start : start + 10]) for start in range(0, len(drawn), 10)]
