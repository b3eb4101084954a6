"""Input that is wrong, or past a limit, gets a quick error that says what and where."""

import json
import os
from functools import partial

import pytest

import brisktok
from tests.differential.components import part, split
from tests.differential.pipelines import spec_of

from .capped import capped, cost

VOCAB = {"<unk>": 0, "a": 1, "b": 2}


def small(vocab=VOCAB, normalizers=(), pre_tokenizer=None):
    model = part("WordLevel", vocab=vocab, unk_token="<unk>")
    spec = spec_of(normalizers, [pre_tokenizer or part("WhitespaceSplit")], model)
    return brisktok.Tokenizer.from_str(json.dumps(spec))


def assert_refused(call, *words, kind=Exception):
    """A panic is no `Exception`, so it fails here."""
    raised, seconds, _ = cost(pytest.raises, kind, call)
    message = str(raised.value).replace(",", "").lower()
    assert all(str(word).lower() in message for word in words), (message, words)
    assert len(message) < 1000, message[:1000]
    assert seconds < 5, seconds


@capped(megabytes=500)
def test_file_size(tmp_path):
    path = os.path.join(tmp_path, "tokenizer.json")
    with open(path, "wb") as file:
        file.write(b'{"model":')
        file.truncate(3 << 30)
    assert_refused(lambda: brisktok.load(path), "tokenizer.json", "limit")
    assert_refused(lambda: brisktok.Tokenizer.from_file(path), "tokenizer.json", "limit")


@capped(megabytes=500)
def test_nesting():
    def load(depth):
        nested = '{"type":"Sequence","normalizers":[' * depth + "]}" * depth
        text = json.dumps(spec_of()).replace('"normalizer": null', f'"normalizer": {nested}')
        return brisktok.Tokenizer.from_str(text)

    assert load(30).encode("a").ids == [0]
    assert_refused(lambda: load(40), "normalizer", 32)
    assert_refused(lambda: load(100_000), "limit")
    assert_refused(lambda: brisktok.Tokenizer.from_str("[" * 100_000))


@capped(megabytes=500)
def test_a_large_id_takes_no_large_table():
    largest = 2**32 - 2
    tokenizer = small(VOCAB | {"c": largest})
    assert tokenizer.encode("a c").ids == [1, largest]
    assert tokenizer.decode([largest, largest - 1, 1]) == "c a"
    for id in 2**32 - 1, 2**32, 2**70, -1:
        assert_refused(lambda id=id: small(VOCAB | {"c": id}), "model.vocab")


@capped(megabytes=500)
def test_token_length():
    assert_refused(lambda: small(VOCAB | {"c" * 100_000: 3}), "model.vocab", 1 << 16)


@capped(megabytes=3000)
def test_vocabulary_size():
    pieces = '["a",0],' * (1 << 24)
    text = f'{{"model":{{"type":"Unigram","unk_id":0,"vocab":[{pieces}["b",0]]}}}}'
    with pytest.raises(ValueError, match=r"model\.vocab.*16,?777,?216"):
        brisktok.Tokenizer.from_str(text)


@capped(megabytes=500)
def test_padding_length():
    def padded(rows=1, **settings):
        tokenizer = small()
        tokenizer.enable_padding(**settings)
        return tokenizer.encode_padded(["a"] * rows)

    assert_refused(lambda: padded(length=2**40), "pad", 2**40)
    assert_refused(lambda: padded(pad_to_multiple_of=2**40), "pad", 2**40)
    assert_refused(lambda: padded(rows=100_000, length=2**20), "pad", "limit")


@capped(megabytes=1000)
def test_overflow_windows():
    tokenizer = small()
    tokenizer.enable_truncation(1000, stride=999)
    assert_refused(lambda: tokenizer.encode("a " * 500_000).overflowing, "overflow", "limit")
    tokenizer.enable_truncation(4)
    pair = "a " * 50_000, "b " * 50_000
    assert_refused(lambda: tokenizer.encode(*pair).overflowing, "overflow", "limit")


@capped(megabytes=4000)
def test_normalizers_that_multiply_the_text():
    grow = part("Replace", pattern={"String": "a"}, content="a" * 60_000)
    with pytest.raises(ValueError, match="limit"):
        small(normalizers=[grow] * 3).encode("aa")


def on_oniguruma(pattern):
    """The same matches, with syntax that keeps the pattern from being compiled."""
    return pattern + r"|\x00\K"


@pytest.mark.parametrize("pattern", [r"(a+)+$", r"(a|aa)+b\b", r"(.*a){25}c\b"])
@capped(megabytes=500)
def test_endless_backtracking(pattern):
    pattern = on_oniguruma(pattern)
    text = "a" * 200 + "!cc bb"
    replace = part("Replace", pattern={"Regex": pattern}, content="")
    for tokenizer in small(pre_tokenizer=split(pattern)), small(normalizers=[replace]):
        assert_refused(lambda t=tokenizer: t.encode(text), json.dumps(pattern), "backtrack")
        assert_refused(lambda t=tokenizer: t.encode_flat(["b", text]), "row 1")


@pytest.mark.parametrize("tail", ["x.+", r"\Gx", "x(*SKIP)"])
@capped()
def test_backtracking_that_is_spread_over_many_places(tail):
    # No one place reaches its limit, and these patterns can't be tried a place at a time.
    tokenizer = small(pre_tokenizer=split(on_oniguruma(rf"(a|aa)+b\b|{tail}")))
    assert tokenizer.encode("a" * 20 + "!ab").offsets == [(0, 21), (21, 23)]
    assert_refused(lambda: tokenizer.encode(("a" * 26 + "!") * 40_000 + "b"), "backtrack")


@capped()
def test_backtracking_that_is_quadratic():
    tokenizer = small(pre_tokenizer=split(on_oniguruma(r"\s*[\r\n]")))
    assert tokenizer.encode(" " * 1000 + "!\n").offsets == [(0, 1001), (1001, 1002)]
    with pytest.raises(ValueError, match="backtracks too much .* limit"):
        tokenizer.encode(" " * 70_000 + "!\n")


@pytest.mark.parametrize(
    "call", ["encode_batch", "encode_batch_fast", "encode_flat", "encode_padded", "count"]
)
@capped()
def test_a_bad_row_is_named(call):
    encode = getattr(small(), call)
    for good_rows in 2, 30_000:
        rows, where = ["a b"] * good_rows, f"row {good_rows}"
        for bad in None, 7, b"a":
            with_bad = [*rows, bad, "a"]
            assert_refused(lambda r=with_bad: encode(r), where, type(bad).__name__, kind=TypeError)
        assert_refused(lambda r=rows: encode([*r, "a \ud800"]), where, "surrogate")
    if call != "count":  # which takes one string too
        assert_refused(lambda: encode("a b"), "str", kind=TypeError)


@capped()
def test_a_bad_text_is_named():
    tokenizer = small()
    assert_refused(lambda: tokenizer.encode(7), "int", kind=TypeError)
    assert_refused(lambda: tokenizer.encode("a", 7.5), "float", kind=TypeError)
    assert_refused(lambda: tokenizer.encode(["a", 7], is_pretokenized=True), "int", kind=TypeError)
    for text in "\udfff", "😀 \ud800", "\ud83d\ude00", "a " * 100_000 + "\ud800":
        assert_refused(lambda text=text: tokenizer.encode(text), "surrogate")


@capped()
def test_a_bad_id_is_named():
    tokenizer = small()
    for id in -1, 2**32, 2**80:
        assert_refused(lambda id=id: tokenizer.decode([1, id]), id, kind=OverflowError)
        assert_refused(lambda id=id: tokenizer.decode_batch([[1], [id]]), "row 1", id)
        assert_refused(lambda id=id: tokenizer.id_to_token(id), id, kind=OverflowError)
    assert_refused(lambda: tokenizer.decode([1, "a"]), "str", kind=TypeError)
    assert tokenizer.decode([1, 2**32 - 1, 2]) == "a b"


@capped()
def test_a_bad_argument_is_named():
    tokenizer = small()
    encoding = tokenizer.encode("a b")
    for call, name in [
        (encoding.pad, "length"),
        (partial(encoding.pad, 4), "pad_id"),
        (partial(encoding.pad, 4), "pad_type_id"),
        (encoding.truncate, "max_length"),
        (partial(encoding.truncate, 4), "stride"),
        (tokenizer.enable_padding, "pad_id"),
        (tokenizer.enable_truncation, "max_length"),
    ]:
        for value in -1, 2**70:
            assert_refused(partial(call, **{name: value}), name, value, kind=OverflowError)
    assert_refused(lambda: brisktok.Tokenizer.from_str(b"{}"), "json", "bytes", kind=TypeError)
    assert_refused(lambda: brisktok.load(None), "source", "nonetype", kind=TypeError)
    assert_refused(lambda: brisktok.models.WordLevel({"a" * 70_000: 0}), "vocab", "limit")


@capped()
def test_an_oversized_stride_is_named():
    def encode(stride):
        tokenizer = small()
        tokenizer.enable_truncation(4, stride=stride)
        return tokenizer.encode("a " * 20).overflowing

    for stride in 4, 5, 2**62:
        assert_refused(lambda stride=stride: encode(stride), "stride", stride)
    options = {"truncation": True, "max_length": 4, "stride": 9}
    assert_refused(lambda: small().encode_padded(["a " * 20], **options), "stride", 9)
