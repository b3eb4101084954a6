"""Truncation leaves the rest of a text unread, whatever is asked for and on either side."""

import pytest

import brisktok
from tests.support import data_file, tokenizer_path

PROSE = "The ferry leaves at nine, and the tide turns at noon. " * 4000
# Reading this is an error, so a call that succeeds has stopped before it.
TRAP = "\ud800"


@pytest.mark.parametrize("name", ["gpt2", "llama2", "bert-base-uncased", "chatglm3"])
@pytest.mark.parametrize("direction", ["right", "left"])
def test_ids_and_offsets(name, direction):
    is_listed = name != "chatglm3"
    path = tokenizer_path(name) if is_listed else data_file("tokenizers/chatglm3/tokenizer.json")
    tokenizer = brisktok.load(path)
    tokenizer.enable_truncation(64, direction=direction)
    trapped, expected = (tokenizer.encode(PROSE + middle + PROSE) for middle in (TRAP, "x"))
    assert (trapped.ids, trapped.offsets) == (expected.ids, expected.offsets)
    flat = tokenizer.encode_flat([PROSE + TRAP + PROSE], offsets=True)
    assert list(map(tuple, flat.offsets.tolist())) == expected.offsets
    if direction == "right":
        assert (trapped.tokens, trapped.word_ids) == (expected.tokens, expected.word_ids)


def test_a_sentencepiece_file_with_its_own_normalizer():
    tokenizer = brisktok.load(data_file("tokenizers/xlnet/spiece.model"))
    batch = tokenizer.encode_flat([PROSE + TRAP], max_length=64)
    assert batch[0].tolist() == tokenizer.encode(PROSE).ids[:64]


@pytest.mark.parametrize("start", ["", "\x01", "a </s>\x01", PROSE + "</s>\x01"], ids=range(4))
def test_offsets_that_lag_from_far_before_the_kept_tail(start):
    """A character map that deletes a text's first character moves all its later offsets."""
    import tokenizers

    results = []
    for library in (brisktok, tokenizers):
        tokenizer = library.Tokenizer.from_file(str(tokenizer_path("t5-small")))
        tokenizer.enable_truncation(8000, direction="left")
        results.append(tokenizer.encode(start + PROSE).offsets)
    assert results[0] == results[1]
