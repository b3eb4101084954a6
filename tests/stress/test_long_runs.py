"""Megabytes of one kind of character, through each model type."""

import json
import os

import pytest

import brisktok
from tests.differential.components import SPLITS, split

from . import runs
from .capped import capped, cost
from .test_refusals import small

# Growth is measured up to the stored size or, when asked, from there to ten times as much.
SCALE = 10 if os.environ.get("BRISKTOK_FULL_STRESS") else 1
# Ten times the text takes 12 times the steps at n log n, and 100 times if the work is quadratic.
# Between the two lies room for a working set that outgrows the processor's caches.
MOST_GROWTH = 45


@pytest.mark.parametrize("kind", runs.ALPHABETS)
@pytest.mark.parametrize("model", runs.MODELS)
@capped(seconds=90 * SCALE, megabytes=1000 * SCALE)
def test_long_run(model, kind):
    tokenizer = brisktok.Tokenizer.from_str(runs.tokenizer_json(model))
    tokenizer.encode_flat([runs.run_of(kind, 1000)], offsets=True)
    expected = json.loads(runs.ANSWERS.read_bytes())[f"{model}/{kind}"]
    costs = []
    for size in runs.BYTES * SCALE // 10, runs.BYTES * SCALE:
        flat, *spent = cost(tokenizer.encode_flat, [runs.run_of(kind, size)], offsets=True)
        costs.append(spent)
        if size == runs.BYTES:
            found = runs.checksums(flat.ids, flat.offsets)
            assert found == expected, (found, expected)
    print("seconds and bytes:", costs)
    (short_time, short_memory), (long_time, long_memory) = costs
    assert long_time < MOST_GROWTH * short_time + 0.2
    assert long_memory < 12 * short_memory + 10 * size


@pytest.mark.parametrize("character", "aA \n")
@capped(seconds=90 * SCALE, megabytes=1000 * SCALE)
def test_real_patterns_stay_within_the_limit_on_backtracking(character):
    text = f"x{character * runs.BYTES * SCALE}x"
    for name in "llama3", "o200k":
        (pattern,) = SPLITS[name]
        # Brackets hide the pattern from the scanners, and an option leaves it to Oniguruma.
        scanned, simple, searched = (
            small(pre_tokenizer=split(each)).encode(text).offsets
            for each in (pattern, f"(?:{pattern})", f"(?m:{pattern})")
        )
        assert searched == simple == scanned
