"""C and Java give the reference's results on the hard cases, for a tokenizer of each family."""

import functools
import itertools
import json

import pytest
import tokenizers

from tests.native.tools import run
from tests.support import assert_same, hard_texts, seeds, text_cases, tokenizer_path

# Byte-level BPE, the same with a split pattern and NFC, BPE with byte fallback, WordPiece, Unigram.
FAMILIES = ["roberta-base", "qwen3", "llama2", "bert-base-uncased", "t5-small"]
MAX_LENGTH = 24
STRIDE = 3


@functools.cache
def inputs():
    cases = [(case["text"], case.get("pair")) for case in text_cases()]
    return cases + [(text, None) for seed in seeds(1) for text in hard_texts(seed, 40)]


def standard_input():
    def record(text, pair):
        length = -1 if pair is None else len(pair.encode())
        return f"{len(text.encode())} {length}\n{text}{pair or ''}".encode()

    return b"".join(itertools.starmap(record, inputs()))


@functools.lru_cache(1)
def reference_results(path):
    """The reference, and each input's whole encoding and then its cut one."""
    reference = tokenizers.Tokenizer.from_file(str(path))
    reference.no_padding()
    reference.no_truncation()
    whole = [reference.encode(*texts) for texts in inputs()]
    reference.enable_truncation(MAX_LENGTH, stride=STRIDE)
    cut = [reference.encode(*texts) for texts in inputs()]
    return reference, list(zip(whole, cut, strict=True))


def places(text, codec):
    """Where each character starts in the codec's units, and then where the last one ends."""
    unit = len("a".encode(codec))
    return [0, *itertools.accumulate(len(character.encode(codec)) // unit for character in text)]


def assert_equal(found, expected, reference, places):
    for field in ("ids", "type_ids", "attention_mask", "special_tokens_mask"):
        assert_same(found[field], getattr(expected, field))
    for field in ("word_ids", "sequence_ids"):
        assert_same([None if it < 0 else it for it in found[field]], getattr(expected, field))
    assert_same([bytes.fromhex(token).decode() for token in found["tokens"]], expected.tokens)
    assert_same(bytes.fromhex(found["decoded"]).decode(), reference.decode(expected.ids))
    spans = zip(expected.offsets, expected.sequence_ids, strict=True)
    assert_same(found["offsets"], [[places[side or 0][at] for at in span] for span, side in spans])
    for pair in zip(found["overflow"], expected.overflowing, strict=True):
        assert_equal(*pair, reference, places)


def assert_agrees(command, path, codec):
    lines = run(*command, path, MAX_LENGTH, STRIDE, stdin=standard_input()).splitlines()
    reference, results = reference_results(path)
    assert len(lines) == 2 * len(results)
    found = map(json.loads, lines)
    for texts, encodings in zip(inputs(), results, strict=True):
        starts = [places(text or "", codec) for text in texts]
        for expected in encodings:
            try:
                assert_equal(next(found), expected, reference, starts)
            except AssertionError as error:
                pytest.fail(f"{texts!a:.300}: {error}")


@pytest.fixture(scope="module")
def dump(compile_c):
    return compile_c("tests/dump.c")


@pytest.fixture(scope="module", params=FAMILIES)
def path(request):
    return tokenizer_path(request.param)


def test_c(dump, path):
    assert_agrees([dump], path, "utf-8")


def test_java(java, path):
    assert_agrees([*java, "Dump"], path, "utf-16-le")


def test_java_reads_a_current_xlm_roberta_file(java, tmp_path):
    """Old readers refuse Metaspace without add_prefix_space, which today's library writes."""
    path = tmp_path / "tokenizer.json"
    tokenizers.Tokenizer.from_file(str(tokenizer_path("xlm-roberta-base"))).save(str(path), False)
    content = path.read_bytes()
    assert b'"prepend_scheme"' in content and b'"add_prefix_space"' not in content
    assert b'"vocab":[["<s>",0.0]' in content
    assert_agrees([*java, "Dump"], path, "utf-16-le")
