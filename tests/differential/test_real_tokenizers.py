"""The 23 real tokenizers against the reference."""

import random

import pytest

from tests.support import (
    CORPORA,
    assert_same,
    assert_same_encoding,
    corpus_sample,
    hard_texts,
    seeds,
    text_cases,
)

from .code_points import edges
from .oracle import decode_difference
from .shrink import assert_agree


@pytest.fixture(scope="module")
def added(reference):
    tokens = [token.content for token in reference.get_added_tokens_decoder().values()]
    return tokens[:8] + tokens[-8:] + random.Random(0).choices(tokens, k=16)


@pytest.fixture
def unbounded(ours, reference):
    """Both tokenizers, without the truncation that some files store."""
    stored = reference.truncation
    for tokenizer in ours, reference:
        tokenizer.no_truncation()
    yield ours, reference
    for tokenizer in ours, reference:
        tokenizer.enable_truncation(**stored) if stored else tokenizer.no_truncation()


def test_vocabulary(ours, reference):
    assert ours.get_vocab() == reference.get_vocab()
    assert ours.get_vocab_size() == reference.get_vocab_size()


def test_edge_cases(ours, reference):
    for case in text_cases():
        inputs = [case[key] for key in ("text", "pair") if key in case]
        for add_special_tokens in (True, False):
            assert_agree(ours, reference, *inputs, add_special_tokens=add_special_tokens)


def test_corpus_samples(ours, reference, corpus_name):
    for text in corpus_sample(corpus_name, documents=len(seeds(20)), characters=1000):
        assert_agree(ours, reference, text)


def test_random_text(ours, reference, added):
    for seed in seeds(2):
        texts = hard_texts(seed, 100, extra=added)
        for text in texts:
            assert_agree(ours, reference, text)
        for at in range(0, 20, 2):
            assert_agree(ours, reference, *texts[at : at + 2])
            assert_agree(ours, reference, texts[at : at + 4])


def test_batch(ours, reference, added):
    texts = hard_texts("batch", 60, extra=added)
    inputs = [*texts[:40], *zip(texts[40:50], texts[50:], strict=True)]
    expected = reference.encode_batch(inputs)
    for row, actual in enumerate(ours.encode_batch(inputs)):
        assert_same_encoding(actual, expected[row], inputs[row])
    ids = [row.ids for row in expected]
    assert_same([row.ids for row in ours.encode_batch_fast(inputs)], ids)
    assert_same(ours.decode_batch(ids), reference.decode_batch(ids))


def test_decoding_random_ids(ours, reference):
    for seed in seeds(100):
        rng = random.Random(seed)
        # The lowest ids are mostly bytes and special tokens. The highest are unknown.
        limit = rng.choice([400, reference.get_vocab_size() * 51 // 50])
        assert decode_difference(ours, reference, rng.choices(range(limit), k=10)) is None


def test_unicode_class_edges(unbounded):
    ours, reference = unbounded
    texts = [f"a{c}b {c}{c}" for c in edges()]
    texts = [" ".join(texts[at : at + 8]) for at in range(0, len(texts), 8)]
    expected = reference.encode_batch_fast(texts)
    assert_same([row.ids for row in ours.encode_batch_fast(texts)], [row.ids for row in expected])


def test_vocabulary_as_words_in_a_primed_cache(unbounded):
    """After 4,000 words the cache takes in the vocabulary, whole if texts are short."""
    ours, reference = unbounded
    ours.cache_limit = ours.cache_limit
    ids = random.Random(0).choices(range(reference.get_vocab_size()), k=8000)
    words = reference.decode_batch([[id] for id in ids])
    texts = [" ".join(words[at : at + 20]) for at in range(0, len(ids), 20)]
    expected = [reference.encode(text).ids for text in texts]
    assert_same([ours.encode(text).ids for text in texts], expected)


def long_text(seed, added):
    parts = [text for name in CORPORA for text in corpus_sample(name, 12, 1000)]
    parts += hard_texts(seed, 100, fragments=60, extra=added[:1])
    random.Random(seed).shuffle(parts)
    return "".join(parts)


@pytest.mark.parametrize("seed", seeds(1))
def test_long_text(unbounded, added, seed):
    assert_agree(*unbounded, long_text(seed, added))


@pytest.mark.parametrize("direction", ["right", "left"])
def test_truncating_a_long_text(unbounded, added, direction):
    ours, reference = unbounded
    text = long_text(direction, added)[:25_000]
    for tokenizer in unbounded:
        tokenizer.enable_truncation(512, stride=32, direction=direction)
    assert_same_encoding(ours.encode(text), reference.encode(text))
    assert_same(ours.encode_flat([text]).ids.tolist(), ours.encode(text).ids)
