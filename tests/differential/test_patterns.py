"""Every model family's pre-tokenizer, compiled, against the reference."""

import json

import pytest
import tokenizers

import brisktok
from tests.export.test_commands import run
from tests.support import (
    CORPORA,
    assert_same_encoding,
    corpus_sample,
    data_file,
    hard_texts,
    seeds,
    tokenizer_path,
)

from .shrink import assert_agree

MERGES = 3000


@pytest.fixture(scope="module")
def small_gpt2():
    """GPT-2's first merges, which load in no time."""
    spec = json.loads(tokenizer_path("gpt2").read_bytes())
    model = spec["model"]
    model["vocab"] = {token: id for token, id in model["vocab"].items() if id < 256 + MERGES}
    model["merges"] = model["merges"][:MERGES]
    return {**spec, "added_tokens": []}


@pytest.fixture(scope="module")
def families(small_gpt2):
    """Each family's entry, with a tokenizer.json that has its pre-tokenizer."""
    entries = json.loads(data_file("patterns.json").read_bytes())
    return [(e, json.dumps({**small_gpt2, "pre_tokenizer": e["pre_tokenizer"]})) for e in entries]


def test_pieces_ids_and_offsets(families):
    samples = [text for name in CORPORA for text in corpus_sample(name, 3, 500)]
    for _, spec in families:
        ours, reference = brisktok.Tokenizer.from_str(spec), tokenizers.Tokenizer.from_str(spec)
        for text in samples + [text for seed in seeds(1) for text in hard_texts(seed, 30)]:
            assert_agree(ours, reference, text)


def test_a_long_text_is_cut_with_no_trace(families):
    text = "\n".join(text for name in CORPORA for text in corpus_sample(name, 6, 1500))
    for family, spec in families:
        ours, reference = brisktok.Tokenizer.from_str(spec), tokenizers.Tokenizer.from_str(spec)
        expected = reference.encode(text)
        assert ours.encode_flat([text]).ids.tolist() == expected.ids, family["family"]
        assert_same_encoding(ours.encode(text), expected)
        for direction, kept in ("right", expected.ids[:300]), ("left", expected.ids[-300:]):
            ours.enable_truncation(300, direction=direction)
            assert ours.encode(text).ids == kept, family["family"]


def test_every_stage_is_fast(families, tmp_path):
    for family, spec in families:
        path = tmp_path / "tokenizer.json"
        path.write_text(spec)
        decisions = json.loads(run("inspect", path, "--json"))["decisions"]
        slow = {decision["stage"] for decision in decisions if not decision["is_fast"]}
        # Only pieces that are words are sure to have cut points.
        assert slow <= ({"long texts"} if family["spans_words"] else set()), family["family"]


@pytest.mark.parametrize(
    ("regex", "follows_bytes"),
    [(r"\S+\s*", False), (r"\b", False), (r"(?i) ?[\p{L}\p{M}]+", False), ("Ġ?[a-z]+", True)],
)
def test_other_ways_to_make_words_have_cut_points(small_gpt2, tmp_path, regex, follows_bytes):
    split = {"type": "Split", "pattern": {"Regex": regex}, "behavior": "Isolated", "invert": False}
    spell = small_gpt2["pre_tokenizer"] | {"use_regex": False}
    steps = [spell, split] if follows_bytes else [split, spell]
    spec = json.dumps(small_gpt2 | {"pre_tokenizer": {"type": "Sequence", "pretokenizers": steps}})
    path = tmp_path / "tokenizer.json"
    path.write_text(spec)
    decisions = json.loads(run("inspect", path, "--json"))["decisions"]
    assert {decision["stage"]: decision["is_fast"] for decision in decisions}["long texts"]
    text = "\n".join(corpus_sample("english", 40, 2000))
    ours, reference = brisktok.Tokenizer.from_str(spec), tokenizers.Tokenizer.from_str(spec)
    assert_same_encoding(ours.encode(text), reference.encode(text))
