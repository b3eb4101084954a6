"""Megabytes of one kind of character, through each model type."""

import json
import os

import pytest

import brisktok
from tests.differential.components import SPLITS, split

from . import runs
from .capped import capped, cost
from .test_refusals import on_oniguruma, small

# Growth is measured up to the stored size or, when asked, from there to ten times as much.
SCALE = 10 if os.environ.get("BRISKTOK_FULL_STRESS") else 1
# Ten times the text takes 12 times the steps at n log n, and 100 times if the work is quadratic.
# Between the two lies room for a working set that outgrows the processor's caches.
MOST_GROWTH = 30


def encode_at_two_sizes(tokenizer, kind):
    """Bounds the growth of time and memory, and gives the result for the stored size."""
    tokenizer.encode_flat([runs.run_of(kind, 1000)], offsets=True)
    costs = []
    for size in runs.BYTES * SCALE // 10, runs.BYTES * SCALE:
        flat, *spent = cost(tokenizer.encode_flat, [runs.run_of(kind, size)], offsets=True)
        costs.append(spent)
        if size == runs.BYTES:
            result = flat
    print("seconds and bytes:", costs)
    (short_time, short_memory), (long_time, long_memory) = costs
    assert long_time < MOST_GROWTH * short_time + 0.2
    assert long_memory < 12 * short_memory + 10 * size
    return result


@pytest.mark.parametrize("kind", runs.ALPHABETS)
@pytest.mark.parametrize("model", runs.MODELS)
@capped(seconds=90 * SCALE, megabytes=1000 * SCALE)
def test_long_run(model, kind):
    tokenizer = brisktok.Tokenizer.from_str(runs.tokenizer_json(model))
    flat = encode_at_two_sizes(tokenizer, kind)
    expected = json.loads(runs.ANSWERS.read_bytes())[f"{model}/{kind}"]
    found = runs.checksums(flat.ids, flat.offsets)
    assert found == expected, (found, expected)


@pytest.mark.parametrize("kind", ["one-letter", "digits", "random-letters"])
@capped(seconds=90 * SCALE, megabytes=1000 * SCALE)
def test_wordpiece_with_no_cap_on_word_length(kind):
    import tokenizers

    spec = json.loads(runs.tokenizer_json("wordpiece"))
    spec["model"]["max_input_chars_per_word"] = 10**9
    flat = encode_at_two_sizes(brisktok.Tokenizer.from_str(json.dumps(spec)), kind)
    # The reference's time is cubic in a word's length, so it is asked about the start alone.
    start = tokenizers.Tokenizer.from_str(json.dumps(spec)).encode(runs.run_of(kind, 500)).ids
    assert flat.ids[:100].tolist() == start[:100]
    starts, ends = flat.offsets[1:-1].T
    assert (starts[1:] == ends[:-1]).all() and ends[-1] == runs.BYTES


@pytest.mark.parametrize("character", "aA \n")
@capped(seconds=90 * SCALE, megabytes=1000 * SCALE)
def test_real_patterns_stay_within_the_limit_on_backtracking(character):
    text = f"x{character * runs.BYTES * SCALE}x"
    for name in "llama3", "o200k":
        (pattern,) = SPLITS[name]
        # No scanner has the added alternative.
        scanned, compiled, searched = (
            small(pre_tokenizer=split(each)).encode(text).offsets
            for each in (pattern, f"qq|{pattern}", on_oniguruma(pattern))
        )
        assert searched == compiled == scanned


@pytest.mark.parametrize(
    ("pattern", "character", "pieces"),
    [
        (r"\d{1,3}(?=(?:\d{3})*\b)", "7", 333_335),
        (r"\s*[\r\n]", " ", 1),
        (r"\s++$", " ", 1),
        (r"(a+)+$", "a", 1),
    ],
)
@capped(seconds=60)
def test_a_compiled_pattern_takes_linear_time(pattern, character, pieces):
    splitter = brisktok.pre_tokenizers.Split(brisktok.Regex(pattern), "isolated")
    assert len(splitter.pre_tokenize_str(character * 1_000_000 + "!")) == pieces
