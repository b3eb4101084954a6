"""`encode_flat`, `encode_padded` and `count` against `encode`, on any number of threads."""

import copy
import itertools

import numpy
import pytest

import brisktok
from tests.support import CORPORA, assert_same, corpus, corpus_sample, hard_texts, tokenizer_path

THREADS = (1, 2, 7)


@pytest.fixture(autouse=True)
def default_threads():
    yield
    brisktok.set_num_threads(0)


@pytest.fixture(scope="module")
def texts():
    long = [text for name in CORPORA for text in corpus_sample(name, 3, 20_000)]
    return ["", *hard_texts(0, 100), *long, "", "".join(long[::3]), *hard_texts(1, 100), ""]


def test_flat_and_count(ours, texts):
    ours = copy.copy(ours)
    ours.no_truncation()  # These calls ignore a file's.
    brisktok.set_num_threads(1)
    rows = [ours.encode(text) for text in texts]
    is_token = numpy.concatenate([row.attention_mask for row in rows]).astype(bool)
    ids = numpy.concatenate([row.ids for row in rows])[is_token]
    offsets = numpy.array([span for row in rows for span in row.offsets])[is_token]
    counts = [sum(row.attention_mask) for row in rows]
    for threads in THREADS:
        brisktok.set_num_threads(threads)
        plain, with_offsets = ours.encode_flat(texts), ours.encode_flat(texts, offsets=True)
        for flat in plain, with_offsets:
            assert_same(flat.starts.tolist(), [0, *itertools.accumulate(counts)], threads)
            numpy.testing.assert_array_equal(flat.ids, ids)
        numpy.testing.assert_array_equal(with_offsets.offsets, offsets)
        assert_same(list(ours.count(texts)), counts, threads)


@pytest.mark.parametrize("with_pairs", [False, True])
def test_padded(tokenizer_file, texts, with_pairs):
    tokenizer = brisktok.Tokenizer.from_file(str(tokenizer_file))
    tokenizer.enable_truncation(96)
    tokenizer.enable_padding(length=96, pad_id=3)
    inputs = [texts, texts[::-1]] if with_pairs else [texts]
    rows = list(map(tokenizer.encode, *inputs))
    for threads in THREADS:
        brisktok.set_num_threads(threads)
        padded = tokenizer.encode_padded(*inputs)
        assert_same(padded["input_ids"].tolist(), [row.ids for row in rows], threads)
        assert_same(
            padded["attention_mask"].tolist(), [row.attention_mask for row in rows], threads
        )


@pytest.fixture(scope="module")
def huge_document():
    """20 MB, a quarter from each corpus."""
    parts = ("\n\n".join(corpus(name, 1500)).encode()[:5_000_000] for name in CORPORA)
    document = "".join(part.decode(errors="ignore") for part in parts)
    assert len(document.encode()) > 19_999_000
    return document


@pytest.mark.parametrize("name", ["gpt2", "qwen3", "llama2", "bert-base-uncased", "t5-small"])
def test_one_huge_document(name, huge_document):
    tokenizer = brisktok.Tokenizer.from_file(str(tokenizer_path(name)))
    brisktok.set_num_threads(1)
    encoding = tokenizer.encode(huge_document)
    ids = numpy.array(encoding.ids, numpy.uint32)
    offsets = tokenizer.encode_flat([huge_document], offsets=True).offsets
    for token in range(0, len(ids), 1009):
        # A template's token has no characters, and the empty span in arrays.
        assert tuple(offsets[token]) == (encoding.token_to_chars(token) or (0, 0))

    brisktok.set_num_threads(3)
    flat = tokenizer.encode_flat([huge_document], offsets=True)
    assert numpy.array_equal(flat.ids, ids)
    assert numpy.array_equal(flat.offsets, offsets)
    assert numpy.array_equal(tokenizer.encode_flat([huge_document]).ids, ids)
    assert list(tokenizer.count([huge_document])) == [len(ids)]
    padded = tokenizer.encode_padded([huge_document], padding=False)
    assert numpy.array_equal(padded["input_ids"][0], ids)
