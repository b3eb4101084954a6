"""Every code point through each normalizer and character class.

All of them go through in order, where a wrongly classed one breaks or joins a run. Those at which
a class can change also go through in several contexts.
"""

import pytest

from tests.support import assert_same

from . import components
from .code_points import blocks, edges, in_context
from .components import BERT_FLAGS, CLIP_PATTERN, SPLITS, byte_level, part, precompiled, split
from .models import BYTE_TOKENS
from .oracle import load_both
from .pipelines import spec_of
from .shrink import assert_agree


def bert(*on):
    return part("BertNormalizer", **{flag: flag in on for flag in BERT_FLAGS})


NORMALIZERS = {
    **{kind: part(kind) for kind in components.PLAIN_NORMALIZERS},
    **{f"bert-{flag}": bert(flag) for flag in BERT_FLAGS},
    "bert": bert(*BERT_FLAGS),
    "Precompiled": precompiled(),
    "Replace": components.replace(r"\s+", " ", "Regex"),
}
PRE_TOKENIZERS = {
    **{kind: [part(kind)] for kind in components.PLAIN_PRE_TOKENIZERS},
    **{name: [*map(split, SPLITS[name]), byte_level(use_regex=False)] for name in SPLITS},
    "clip": [split(CLIP_PATTERN, "Removed", invert=True), byte_level()],
    "ByteLevel": [byte_level()],
    "Digits": [part("Digits", individual_digits=True)],
    "Punctuation": [part("Punctuation", behavior="Isolated")],
    "word-class": [split(r"\w+")],
}
# Its ids spell the normalized text out, and its offsets are the alignment of every character.
SPELLER = part(
    "BPE", vocab={token: id for id, token in enumerate(BYTE_TOKENS)}, merges=[], byte_fallback=True
)


def assert_same_tokens(ours, reference, texts, spec):
    """Compares ids and offsets in one batch, and looks closely at a text only if they differ."""
    flat = ours.encode_flat(texts, offsets=True)
    for row, expected in enumerate(reference.encode_batch(texts)):
        offsets = flat.offsets[flat.starts[row] : flat.starts[row + 1]].tolist()
        found = flat[row].tolist(), list(map(tuple, offsets))
        if found != (expected.ids, expected.offsets):
            assert_agree(ours, reference, texts[row], spec=spec)
            pytest.fail(f"row {row} differs in a batch, but not alone")


@pytest.mark.parametrize("name", NORMALIZERS)
def test_normalizer(name):
    spec = spec_of([NORMALIZERS[name]], [], SPELLER)
    ours, reference = load_both(spec)
    uneven = []
    for block in blocks(256):
        expected = reference.normalizer.normalize_str(block)
        assert_same(ours.normalizer.normalize_str(block), expected, block)
        if expected not in (block, "") and (block < "\u3400" or "\uf900" < block < "\U00020000"):
            uneven.append(block)
    assert_same_tokens(ours, reference, uneven + in_context(edges()), spec)


@pytest.mark.parametrize("name", PRE_TOKENIZERS)
def test_pre_tokenizer(name):
    spec = spec_of([], PRE_TOKENIZERS[name])
    assert_same_tokens(*load_both(spec), blocks(4000) + in_context(edges()), spec)


def test_strip():
    strip = part("Strip", strip_left=True, strip_right=True)
    ours, reference = (each.normalizer.normalize_str for each in load_both(spec_of([strip])))
    characters = "".join(blocks(4096))
    assert_same(list(map(ours, characters)), list(map(reference, characters)))


@pytest.mark.parametrize("flags", [("single_word",), ("lstrip", "rstrip")], ids="-".join)
def test_neighbours_of_added_tokens(flags):
    names = "single_word", "lstrip", "rstrip", "normalized", "special"
    token = {"id": 1, "content": "<x>", **{name: name in flags for name in names}}
    spec = spec_of(added_tokens=[token])
    assert_same_tokens(*load_both(spec), [f"{c}<x>- -<x>{c}" for c in edges()], spec)
