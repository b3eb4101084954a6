"""`encode_padded` against transformers on the reference."""

import itertools

import numpy as np
import pytest
from transformers import PreTrainedTokenizerFast

import brisktok
from tests.support import corpus_sample, tokenizer_path

CALLS = [
    {"padding": True},
    {"padding": True, "pad_to_multiple_of": 8, "add_special_tokens": False},
    {"padding": True, "truncation": True, "max_length": 32},
    {"padding": "max_length", "truncation": "longest_first", "max_length": 33, "stride": 3},
    {"padding": "max_length", "truncation": "only_first", "max_length": 48, "stride": 8},
]


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(
    ("name", "pad_token"), [("bert-base-uncased", "[PAD]"), ("roberta-base", "<pad>")]
)
def test_arrays_match_transformers(name, pad_token, side):
    expected_by = PreTrainedTokenizerFast(
        tokenizer_file=str(tokenizer_path(name)),
        pad_token=pad_token,
        padding_side=side,
        truncation_side=side,
    )
    tok = brisktok.Tokenizer.from_file(str(tokenizer_path(name)))
    tok.enable_padding(direction=side, pad_id=tok.token_to_id(pad_token), pad_token=pad_token)
    tok.enable_truncation(1 << 20, direction=side)
    texts = ["", "Zoë  naïve 😀"] + [text[:400] for text in corpus_sample("english", 6)]
    questions = ["Who?", ""] + ["Where is it, and why is it there?"] * (len(texts) - 2)
    flags = (False, True)
    for call, pairs, offsets, overflow in itertools.product(CALLS, (None, questions), flags, flags):
        options = {
            "return_token_type_ids": True,
            "return_special_tokens_mask": True,
            "return_offsets_mapping": offsets,
            "return_overflowing_tokens": overflow,
            **call,
        }
        actual = tok.encode_padded(texts, pairs, **options)
        expected = expected_by(texts, pairs, return_tensors="np", **options)
        assert actual.keys() == expected.keys()
        for key, array in expected.items():
            np.testing.assert_array_equal(actual[key], array, f"{key} {options}", strict=True)


def test_ragged_rows_are_an_error():
    tok = brisktok.Tokenizer.from_file(str(tokenizer_path("bert-base-uncased")))
    with pytest.raises(ValueError, match=r"row 0 has 3 tokens and row 1 has 4.*turn padding on"):
        tok.encode_padded(["a", "a b"], padding=False)
    with pytest.raises(ValueError, match="truncate to the padding length"):
        tok.encode_padded(["a", "a b"], padding="max_length", max_length=3, truncation=False)
