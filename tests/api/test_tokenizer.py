"""The tokenizer's calls: what they take, what they give, and what they refuse."""

import array
import asyncio
import copy
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tokenizers

import brisktok
from tests.api.both import agree, cases, fields, outcome, small_bert
from tests.support import tokenizer_path
from tests.support.files import disk_full_after

LONG = "the cats sat on a mat, café 猫."


@agree
@cases(
    (["a cat", ("a", "cat"), ["the", "mat"]], False),
    (("a cat", ""), False),
    ([], False),
    ([["a", "cat"], ("a",), [], (["a"], ["the", "cat"]), [["a"], []]], True),
    ([["a", "b", "c"]], False),
    ([None], False),
    ([b"a"], False),
    (["a cat"], True),
    ([["a", 1]], True),
    ("a cat", False),
    ({"a": 1}, False),
)
def test_shapes_of_a_batch(library, batch, is_pretokenized):
    encode = small_bert(library).encode_batch
    yield outcome(lambda: [fields(each) for each in encode(batch, is_pretokenized)])


def test_numpy_arrays_of_text():
    tokenizer, words = small_bert(), [["the", "café"], ["猫", "cats"]]
    for dtype in str, object:
        for is_words in True, False:
            actual = tokenizer.encode_batch(np.array(words, dtype), is_words)
            assert [*map(fields, actual)] == [*map(fields, tokenizer.encode_batch(words, is_words))]


@agree
@cases("a", "é", "猫", "🙂")
def test_strings_of_every_width_short_and_long(library, character):
    class Text(str):
        def isascii(self):
            return True

    for text in (f"the {character} cat", f"{'the cat ' * 900}{character} sat"):
        yield fields(small_bert(library).encode(text)), small_bert(library).encode(Text(text)).ids


@agree
@cases({}, {"length": 7}, {"pad_to_multiple_of": 5, "direction": "left"}, {"length": 12})
def test_details_read_late_are_those_of_the_call(library, padding):
    tokenizer = small_bert(library)
    tokenizer.enable_truncation(9, stride=1)
    tokenizer.enable_padding(**padding)
    batch = [LONG, "a", (LONG, "the cat")]
    encodings = tokenizer.encode_batch(batch)
    yield tokenizer.truncation, tokenizer.padding
    batch.clear()
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.model.unk_token = "."
    tokenizer.add_tokens(["cats sat"])
    yield [fields(each) for each in encodings]


def test_a_sampled_encoding_agrees_with_itself():
    model = brisktok.models.BPE({"a": 0, "aa": 1}, [("a", "a")], dropout=0.5)
    tokenizer = brisktok.Tokenizer(model)
    for encoding in [tokenizer.encode("a" * 200), *tokenizer.encode_batch(["a" * 200] * 3)]:
        assert encoding.ids == [len(token) - 1 for token in encoding.tokens]


@agree
def test_editing_an_encoding(library):
    tokenizer = small_bert(library)
    one, two = tokenizer.encode_batch([LONG, "the cat"], add_special_tokens=False)
    yield repr(one), len(one), fields(library.Encoding())
    yield fields(library.Encoding.merge([one, two])), fields(tokenizer.post_process(one, two))
    one.truncate(4, 1, "left")
    one.pad(6, direction="left", pad_id=9, pad_token="x")
    two.set_sequence_id(1)
    two.note = "any attribute"
    yield fields(one), fields(two), fields(pickle.loads(pickle.dumps(one))), fields(copy.copy(one))
    yield outcome(one.truncate, 1, 0, "up"), outcome(one.pad, 9, direction="up")


@agree
def test_mappings(library):
    encoding = small_bert(library).encode(LONG, "the cats")
    for place in range(35):
        for name in "token_to_chars", "token_to_word", "token_to_sequence":
            yield getattr(encoding, name)(place)
        for name in "word_to_tokens", "word_to_chars", "char_to_token", "char_to_word":
            yield getattr(encoding, name)(place), getattr(encoding, name)(place, sequence_index=1)


@pytest.mark.parametrize(
    "convert",
    [
        *(list, tuple, iter, lambda ids: array.array("I", ids), lambda ids: [*np.array(ids)]),
        *(lambda ids, kind=kind: np.array(ids, kind) for kind in ("u4", "i8", "i4", "u2", ">u4")),
        lambda ids: np.repeat(ids, 2)[::2],
    ],
)
def test_ids_in_any_container(convert):
    assert small_bert().decode(convert([2, 4, 5, 10, 10_000])) == "the cats"


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("encode(None)", TypeError, "must be str, not NoneType"),
        ("encode('a\\ud800')", ValueError, "surrogate"),
        ("encode_batch(['a', 'b', 5])", TypeError, "row 2: .* not int"),
        ("encode_batch(['a', ('b', '\\udc00')])", ValueError, "row 1: .*surrogate"),
        ("encode_batch([['a'], ['b', None]], True)", TypeError, "row 1: word 1: .* not NoneType"),
        ("encode_flat('text')", TypeError, "texts must be a list, not str"),
        ("encode_flat(['a', b'b'])", TypeError, "row 1: .* not bytes"),
        ("count(['a', '\\ud800'])", ValueError, "row 1: .*surrogate"),
        ("encode_padded(['a'], [None])", TypeError, "pairs: row 0"),
        ("encode_padded(['a'], [])", ValueError, "1 texts and 0 pairs"),
        ("encode_padded(['a'], truncation='both')", ValueError, "truncation must be .*both"),
        ("encode_padded(['a'], truncation=True)", ValueError, "pass max_length"),
        ("encode_padded(['a'], padding='max_length')", ValueError, "pass max_length"),
        ("encode_padded(['a'], padding='max_length', max_length=2**60)", ValueError, "limit"),
        ("encode_padded(['a', 'a a'], padding=False)", ValueError, "row 1 has 4"),
        ("encode_padded(['a ' * 9], max_length=5, stride=3)", ValueError, "row 0: .*stride"),
        ("enable_truncation(5, stride=9)", ValueError, "stride"),
        ("enable_truncation(-1)", OverflowError, "max_length"),
        ("encode_flat(['a'], max_length=-1)", OverflowError, "max_length"),
        ("count(['a'], stride='1')", TypeError, "stride"),
        ("enable_padding(pad_id=2**32)", OverflowError, "pad_id"),
        ("decode([1, -100])", OverflowError, "item 1: .* not -100"),
        ("decode(np.array([1, -100]))", OverflowError, "item 1: .* not -100"),
        ("decode([2**32])", OverflowError, "item 0: .* not 4294967296"),
        ("decode([10**5000])", OverflowError, "item 0"),
        ("decode([1.0])", TypeError, "item 0: .* not float"),
        ("decode(5)", TypeError, "ids must be a list, not int"),
        ("decode_batch([[1], [2, None]])", TypeError, "row 1: item 1"),
        ("id_to_token(-1)", OverflowError, "not -1"),
        ("add_tokens('word')", TypeError, "tokens must be a list"),
        ("from_file('no/such.json')", FileNotFoundError, "no/such.json"),
        ("from_str('{')", ValueError, "JSON"),
        ("save('no/such/folder.json')", FileNotFoundError, "no/such/folder.json"),
    ],
)
def test_errors_name_the_item(call, error, message):
    with pytest.raises(error, match=message):
        eval(f"tokenizer.{call}", {"tokenizer": small_bert(), "np": np})


def test_an_unknown_option_is_reported():
    with pytest.warns(UserWarning, match="lenght"):
        small_bert().enable_padding(lenght=5)


@agree
@cases("bert-base-cased", "llama2", "t5-small")
def test_a_real_tokenizer_looks_the_same(library, name):
    tokenizer = library.Tokenizer.from_file(str(tokenizer_path(name)))
    tokenizer.enable_padding(length=5)
    tokenizer.enable_truncation(9)
    yield repr(tokenizer), str(tokenizer), tokenizer.get_vocab(), tokenizer.get_vocab_size(False)
    for slot in "normalizer", "pre_tokenizer", "model", "post_processor", "decoder":
        yield type(getattr(tokenizer, slot)).__name__


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda t: pickle.loads(pickle.dumps(t))]
)
def test_a_copy_is_equal_and_apart(clone):
    tokenizer = small_bert()
    tokenizer.encode_special_tokens, tokenizer.cache_limit = True, 1 << 20
    before, twin = tokenizer.to_str(), clone(tokenizer)
    assert (twin.to_str(), twin.encode_special_tokens, twin.cache_limit) == (before, True, 1 << 20)
    twin.normalizer.lowercase = False
    twin.add_tokens(["dog"])
    assert tokenizer.to_str() == before


def test_pickles_of_the_first_version_open():
    stored = pickle.loads((Path(__file__).parent / "version_1.pickle").read_bytes())
    tokenizer, encoding, token, normalizer, model, batch = stored
    assert tokenizer.to_str() == small_bert().to_str()
    assert fields(encoding) == fields(tokenizer.encode("the cats", "sat"))
    assert token == brisktok.AddedToken("<x>", special=True)
    assert (normalizer.lowercase, model.token_to_id("cat")) == (True, 5)
    assert batch[0].tolist() == [2, 5, 3]


def test_a_pickle_from_a_later_version_is_refused():
    restore, (version, *content) = small_bert().__reduce__()
    with pytest.raises(ValueError, match="upgrade brisktok"):
        restore(version + 1, *content)


def test_a_failed_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "tokenizer.json"
    small_bert().save(path)
    assert path.read_text("utf-8") == small_bert(tokenizers).to_str(pretty=True)
    before = path.read_bytes()
    with disk_full_after(20), pytest.raises(OSError, match=r"too large.*tokenizer\.json"):
        brisktok.Tokenizer(brisktok.models.BPE()).save(path)
    assert ([*tmp_path.iterdir()], path.read_bytes()) == ([path], before)


def test_async_calls_use_the_tokenizer_as_it_was():
    async def run(tokenizer):
        calls = asyncio.gather(
            tokenizer.async_encode("café The"),
            tokenizer.async_encode_batch(["The"]),
            tokenizer.async_encode_batch_fast([["The"]], is_pretokenized=True),
            tokenizer.async_decode_batch([[2, 4]], skip_special_tokens=False),
        )
        tokenizer.normalizer = None
        return await calls

    one, [two], [three], texts = asyncio.run(run(small_bert()))
    assert one.offsets == [(0, 0), (0, 4), (5, 8), (0, 0)]
    assert (two.ids, three.ids, texts) == ([2, 4, 3], [2, 4, 3], ["[CLS] the"])


@agree
def test_a_decode_stream(library):
    tokenizer = small_bert(library)
    stream = library.decoders.DecodeStream(ids=[2, 4], skip_special_tokens=True)
    yield stream.step(tokenizer, 5), copy.copy(stream).step(tokenizer, [10, 6])
    yield stream.step(tokenizer, np.int64(3)), stream.step(tokenizer, np.array([6, 7]))
    yield outcome(stream.step, tokenizer, "a")


def test_importing_loads_no_slow_package():
    slow = "numpy", "huggingface_hub", "jinja2", "click", "pyarrow", "asyncio", "tokenizers"
    code = (
        "import sys, brisktok; t = brisktok.Tokenizer(brisktok.models.Unigram());"
        f"t.decode(tuple(t.encode('a').ids)); print([m for m in {slow} if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
