"""The options of encode_flat, encode_padded and count."""

import pickle
import warnings

import numpy as np
import pytest
import tokenizers

import brisktok
from tests.api.both import small_bert

TEXTS = ["the cats sat on a mat, café 猫.", "", "a [SEP] cat"]
PAIRS = ["the cat sat on the mat", "a", ""]
KEYS = {
    "input_ids": "ids",
    "token_type_ids": "type_ids",
    "attention_mask": "attention_mask",
    "special_tokens_mask": "special_tokens_mask",
    "offset_mapping": "offsets",
}


def stored_settings(truncation=None, padding=None, library=brisktok):
    tokenizer = small_bert(library)
    if truncation is not None:
        tokenizer.enable_truncation(**truncation)
    if padding is not None:
        tokenizer.enable_padding(**padding)
    return tokenizer


def test_a_flat_batch():
    batch = stored_settings(padding={"length": 30}).encode_flat(TEXTS, offsets=True)
    expected = small_bert(tokenizers).encode_batch(TEXTS)
    assert (batch.ids.dtype, batch.starts.dtype, batch.offsets.dtype) == ("u4", "i8", "u4")
    assert batch.offsets.tolist() == [list(span) for each in expected for span in each.offsets]
    for same in batch, pickle.loads(pickle.dumps(batch)):
        assert [row.tolist() for row in same] == [each.ids for each in expected]
    assert (len(batch), batch[-1].tolist(), batch[np.int64(1)].tolist()) == (
        3,
        expected[2].ids,
        [2, 3],
    )
    assert np.shares_memory(batch[0], batch.ids)
    with pytest.raises(IndexError):
        batch[-4]


def test_empty_batches():
    tokenizer = small_bert()
    batch = tokenizer.encode_flat([], offsets=True)
    assert (len(batch), batch.starts.tolist(), batch.offsets.shape) == (0, [0], (0, 2))
    assert tokenizer.encode_flat([]).offsets is None
    assert tokenizer.count([]).shape == (0,)
    assert tokenizer.encode_padded([])["input_ids"].shape == (0, 0)


LEFT = {"max_length": 6, "direction": "left"}


@pytest.mark.parametrize(
    ("stored", "options", "meaning"),
    [
        (None, {}, None),
        (LEFT, {}, LEFT),
        (LEFT, {"truncation": False}, None),
        (LEFT, {"truncation": "do_not_truncate", "max_length": 3}, None),
        (LEFT, {"max_length": 4}, {**LEFT, "max_length": 4}),
        (LEFT, {"truncation": True, "truncation_side": "right"}, {"max_length": 6}),
        (None, {"max_length": 4}, {"max_length": 4}),
    ],
)
def test_truncation_holds_for_one_call(stored, options, meaning):
    tokenizer = stored_settings(stored)
    before = tokenizer.to_str()
    expected = [each.ids for each in stored_settings(meaning, None, tokenizers).encode_batch(TEXTS)]
    assert [row.tolist() for row in tokenizer.encode_flat(TEXTS, **options)] == expected
    assert tokenizer.count(TEXTS, **options).tolist() == [len(ids) for ids in expected]
    assert tokenizer.to_str() == before


def test_special_token_options():
    tokenizer = small_bert()
    assert tokenizer.count(["[SEP]"], add_special_tokens=False).tolist() == [1]
    assert tokenizer.count(["[SEP]"], split_special_tokens=True).tolist() == [5]
    tokenizer.encode_special_tokens = True
    assert tokenizer.count(["[SEP]"]).tolist() == [5]
    assert tokenizer.count(["[SEP]"], split_special_tokens=False).tolist() == [3]


STORED = {"length": 25, "pad_id": 7, "pad_type_id": 2, "direction": "left"}


@pytest.mark.parametrize(
    ("stored", "options", "truncation", "padding"),
    [
        (None, {}, None, {}),
        (STORED, {}, None, STORED),
        (STORED, {"padding": True}, None, {**STORED, "length": None}),
        (STORED, {"padding": "max_length", "max_length": 30}, None, {**STORED, "length": 30}),
        (STORED, {"pad_id": 0, "pad_type_id": 0, "padding_side": "right"}, None, {"length": 25}),
        (None, {"pad_to_multiple_of": 8}, None, {"pad_to_multiple_of": 8}),
        (
            None,
            {"truncation": "only_second", "max_length": 17, "stride": 2},
            {"strategy": "only_second", "max_length": 17, "stride": 2},
            {},
        ),
    ],
)
def test_padded_arrays(stored, options, truncation, padding):
    arrays = stored_settings(None, stored).encode_padded(
        TEXTS,
        PAIRS,
        return_special_tokens_mask=True,
        return_offsets_mapping=True,
        return_overflowing_tokens=True,
        **options,
    )
    expected = stored_settings(truncation, padding, tokenizers).encode_batch(
        [*zip(TEXTS, PAIRS, strict=True)]
    )
    rows = [
        (sample, row) for sample, main in enumerate(expected) for row in [main, *main.overflowing]
    ]
    assert {array.dtype for array in arrays.values()} == {np.dtype(np.int64)}
    assert arrays.pop("overflow_to_sample_mapping").tolist() == [sample for sample, _ in rows]
    assert arrays.keys() == KEYS.keys()
    for key, field in KEYS.items():
        np.testing.assert_array_equal(arrays[key], [getattr(row, field) for _, row in rows])


def test_lists_of_words():
    arrays = small_bert().encode_padded([["the", "cats"], []], is_split_into_words=True)
    assert [*arrays] == ["input_ids", "attention_mask"]
    assert arrays["input_ids"].tolist() == [[2, 4, 5, 10, 3], [2, 3, 0, 0, 0]]


def test_the_pad_id_is_never_a_silent_guess():
    tokenizer = brisktok.Tokenizer(brisktok.models.BPE({"b": 0, "a": 1}, []))
    with pytest.raises(ValueError, match="pass pad_id"):
        tokenizer.encode_padded(["a", "aa"])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert tokenizer.encode_padded(["a", "b"])["input_ids"].tolist() == [[1], [0]]
        assert tokenizer.encode_padded(["a", ""], pad_id=9)["input_ids"].tolist() == [[1], [9]]
        tokenizer.add_special_tokens(["<pad>"])
        assert tokenizer.encode_padded(["a", ""])["input_ids"].tolist() == [[1], [2]]
