"""Times brisktok's calls with pytest-benchmark, to compare one commit with another."""

import itertools

import pytest

import brisktok
from bench.inputs import text_file, tokenizer_file
from bench.tables import ONE_OF_EACH
from bench.worker import CALL_CHARACTERS, MB, Source, slices
from tests.support import CORPORA

ROUNDS, ROUND_BYTES = 10, MB

pytestmark = pytest.mark.parametrize("name", ONE_OF_EACH)


@pytest.fixture
def tokenizer(name):
    brisktok.set_num_threads(1)
    yield brisktok.load(tokenizer_file(name))
    brisktok.set_num_threads(0)


def fresh_batches(corpus):
    batch, size = [], 0
    for text in Source(text_file(corpus), None).documents():
        batch.append(text)
        size += len(text.encode())
        if size >= ROUND_BYTES:
            yield batch
            batch, size = [], 0


def time_on_fresh(benchmark, call, inputs):
    """Each round, the warm-up included, gets the next input, so that no text is timed twice."""
    return benchmark.pedantic(
        call, setup=lambda: ((next(inputs),), {}), rounds=ROUNDS, warmup_rounds=1
    )


@pytest.mark.parametrize("corpus", CORPORA)
@pytest.mark.parametrize("offsets", [False, True], ids=["ids", "offsets"])
def test_encode_flat(benchmark, tokenizer, corpus, offsets):
    def encode(texts):
        return tokenizer.encode_flat(texts, offsets=offsets)

    assert len(time_on_fresh(benchmark, encode, fresh_batches(corpus)).ids) > 0


def test_count(benchmark, tokenizer):
    assert sum(time_on_fresh(benchmark, tokenizer.count, fresh_batches("english"))) > 0


def test_small_calls(benchmark, tokenizer):
    def encode_each(texts):
        return sum(len(tokenizer.encode(text).ids) for text in texts)

    inputs = (slices(batch, CALL_CHARACTERS) for batch in fresh_batches("english"))
    assert time_on_fresh(benchmark, encode_each, inputs) > 0


def test_decode(benchmark, tokenizer):
    inputs = (tokenizer.encode_flat(batch).ids.tolist() for batch in fresh_batches("english"))
    assert time_on_fresh(benchmark, tokenizer.decode, inputs)


def test_load(benchmark, name):
    def load_and_encode(path):
        return brisktok.load(path).encode("Hello, world.").ids

    assert time_on_fresh(benchmark, load_and_encode, itertools.repeat(tokenizer_file(name)))
