"""Tokenizers that are legal but unusual, on the texts that trouble the engine's shortcuts."""

import json

import pytest
import tokenizers

import brisktok
from tests.differential.components import part
from tests.differential.pipelines import spec_of

from .capped import capped

BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]


def load(model, **parts):
    return brisktok.Tokenizer.from_str(json.dumps(spec_of(model=model, **parts)))


def test_a_repeated_merge_hides_no_rival_for_part_of_a_character():
    # 中 is spelled "ä¸Ń". Its first merge comes three times, and only the last counts.
    merges = ["x ä", "ä ¸", "q ¸", "ä ¸", "xä ¸", "¸ Ń", "ä ¸"]
    tokens = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    tokens += dict.fromkeys(merge.replace(" ", "") for merge in merges)
    tokenizer = load(
        part("BPE", vocab={token: id for id, token in enumerate(tokens)}, merges=merges),
        pre_tokenizer=part(
            "ByteLevel", add_prefix_space=False, trim_offsets=False, use_regex=False
        ),
    )
    tokenizer.encode("z" * 10_000)  # brings in the whole-character tables
    assert tokenizer.encode("x中x中").tokens == ["xä¸", "Ń", "xä¸", "Ń"]


@capped(seconds=20)
def test_byte_tokens_that_share_one_long_span():
    vocab = [[token, -1.0] for token in ["<unk>", *BYTE_TOKENS]]
    model = part("Unigram", vocab=vocab, unk_id=0, byte_fallback=True)
    flat = load(model, normalizer=part("NFD")).encode_flat(["한" * 200_000], offsets=True)
    assert len(flat.ids) == 9 * 200_000
    assert (flat.offsets == [0, 200_000]).all()


@capped(seconds=20)
def test_spans_that_overshoot_a_long_word():
    vocab = {token: id for id, token in enumerate(BYTE_TOKENS)}
    model = part("BPE", vocab=vocab, merges=[], byte_fallback=True, continuing_subword_prefix="##")
    tokenizer = load(model, pre_tokenizer=part("WhitespaceSplit"))
    flat = tokenizer.encode_flat(["a" * 500_000 + " " * 1_000_000], offsets=True)
    assert flat.offsets[-1].tolist() == [1_499_997, 1_499_998]


@capped(seconds=20, megabytes=800)
def test_whitespace_tokens_that_overlap():
    tokenizer = load(part("WordLevel", vocab={"<unk>": 0}, unk_token="<unk>"))
    tokenizer.add_tokens([brisktok.AddedToken("\n", rstrip=True)])
    flat = tokenizer.encode_flat(["\n" * 200_000], offsets=True)
    assert flat.offsets[[0, -1]].tolist() == [[0, 200_000], [199_999, 200_000]]
    with pytest.raises(ValueError, match="limit of 268435456 bytes"):
        _ = tokenizer.encode("\n" * 200_000).tokens


@pytest.mark.parametrize("pattern", ["^", r"\b", "e*", "$"])
def test_text_put_before_the_first_character(pattern):
    model = part("BPE", vocab={token: id for id, token in enumerate("abe_ \n")}, merges=[])
    replace = part("Replace", pattern={"Regex": pattern}, content="_")
    ours = load(model, normalizer=replace)
    reference = tokenizers.Tokenizer.from_str(ours.to_str())
    # The reference can't run a rewriting step after that.
    lowering = load(model, normalizer=part("Sequence", normalizers=[replace, part("Lowercase")]))
    for text in ("ab e", "\nea"):
        expected = reference.encode(text)
        for found in (ours.encode(text), lowering.encode(text.replace("a", "A"))):
            assert (found.ids, found.offsets) == (expected.ids, expected.offsets)
