"""What the tests of every format share."""

import copy
import functools
import json
import pickle
import warnings

import pytest
import tokenizers

import brisktok
from tests.support import CORPORA, assert_same, corpus_sample, hard_texts, text_cases


@functools.cache
def texts():
    """The edge cases, seeded hard text and a little of each corpus."""
    samples = [text for name in CORPORA for text in corpus_sample(name, 8, 1500)]
    return [case["text"][:2000] for case in text_cases()] + hard_texts(5, 300) + samples


def ids_of(tokenizer, texts, add_special_tokens=False):
    batch = tokenizer.encode_flat(texts, add_special_tokens=add_special_tokens)
    return [batch[row].tolist() for row in range(len(batch))]


def assert_encodes(tokenizer, texts, expected, add_special_tokens=False):
    actual = ids_of(tokenizer, texts, add_special_tokens)
    for text, ids, wanted in zip(texts, actual, expected, strict=True):
        assert_same(ids, wanted, text)


def load_quietly(source, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return brisktok.load(source, **options)


def assert_survives_saving(tokenizer, texts):
    """Pickles and copies are exact, and the reference either refuses the JSON or agrees."""
    expected = ids_of(tokenizer, texts, True)
    for twin in pickle.loads(pickle.dumps(tokenizer)), copy.copy(tokenizer):
        assert_encodes(twin, texts, expected, True)
        assert twin.decode_batch(expected) == tokenizer.decode_batch(expected)
        assert twin.metadata == tokenizer.metadata
    saved = tokenizer.to_str()
    assert_encodes(brisktok.Tokenizer.from_str(saved), texts, expected, True)
    if saved.startswith('{"version":"1.0"'):
        theirs = tokenizers.Tokenizer.from_str(saved).encode_batch_fast(texts)
        assert_encodes(tokenizer, texts, [row.ids for row in theirs], True)
    else:
        with pytest.raises(Exception, match="Unknown tokenizer version"):
            tokenizers.Tokenizer.from_str(saved)


def write(folder, files):
    """Writes bytes, text or JSON under each name, and returns the folder."""
    for name, content in files.items():
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder
