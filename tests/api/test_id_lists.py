"""`Encoding.ids` reuses the ints of lists that were dropped. No caller may be able to tell."""

import gc
import random
import sys

import pytest

import brisktok
from tests.support import seeds

IDS = [*range(300), *range(1020, 1030), 8191, 8192, 70_000, 2**20, 2**21 + 5]


@pytest.fixture(scope="module")
def ids_of():
    model = brisktok.models.WordLevel({str(id): id for id in IDS}, "0")
    tokenizer = brisktok.Tokenizer(model)
    tokenizer.pre_tokenizer = brisktok.pre_tokenizers.WhitespaceSplit()
    return lambda ids: tokenizer.encode(" ".join(map(str, ids))).ids


@pytest.mark.parametrize("seed", seeds(4))
def test_what_a_caller_keeps_never_changes(ids_of, seed):
    rng, kept = random.Random(seed), []
    for _ in range(2000):
        expected = rng.choices(IDS[rng.choice([0, 280]) :], k=rng.choice([0, 1, 7, 9, 40]))
        found = ids_of(expected)
        assert found == expected
        if rng.random() < 0.3:
            part = slice(rng.randrange(20), rng.randrange(45))
            kept.append(rng.choice([(found, expected), (found[part], expected[part])]))
        if len(kept) > 50:
            del kept[: rng.randrange(50)]
        assert all(ours == theirs for ours, theirs in kept)


@pytest.mark.parametrize("length", [4095, 4096, 4097])
def test_long_lists(ids_of, length):
    for last in 70_000, 8192, 0:
        expected = [*[1025] * (length - 1), last]
        assert ids_of(expected) == expected


def test_small_ids_are_pythons_own_objects(ids_of):
    for _ in range(3):
        assert all(id is int(str(id)) for id in ids_of(range(257)))


@pytest.mark.parametrize("pad_id", [2**30 - 1, 2**30, 2**32 - 1])
def test_ids_at_the_edge_of_one_digit(pad_id):
    encoding = brisktok.Tokenizer(brisktok.models.BPE()).encode("")
    encoding.pad(2, pad_id=pad_id)
    for _ in range(3):
        assert encoding.ids == [pad_id, pad_id]


def test_the_collector_may_ask_for_ids_meanwhile(ids_of):
    inner, thresholds = [], gc.get_threshold()
    gc.callbacks.append(lambda *_: inner.append(ids_of([8192] * 20) == [8192] * 20))
    gc.set_threshold(1)
    try:
        outer = [([], ids_of([70_000] * 20)) for _ in range(200)]
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.pop()
    assert outer == [([], [70_000] * 20)] * 200
    assert all(inner)


def test_dropped_lists_leave_no_ints_behind(ids_of):
    def blocks_after(rounds):
        for _ in range(rounds):
            _ = [ids_of([70_000] * 50) for _ in range(40)], ids_of([8192] * 50)[20:]
        return sys.getallocatedblocks()

    before = blocks_after(2)
    assert blocks_after(50) - before < 500
