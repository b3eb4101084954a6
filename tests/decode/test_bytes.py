"""Tokens' bytes and stop strings, by example."""

import copy

import pytest
import tiktoken.load

import brisktok
from brisktok.decoders import DecodeStream
from tests.support import data_file, data_folder, hub_file


@pytest.fixture(scope="module")
def gpt2():
    return brisktok.load(hub_file("gpt2"))


def test_ranks_give_their_own_bytes(monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    path = data_folder("tokenizers/openai") / "cl100k_base.tiktoken"
    ranks = tiktoken.load.load_tiktoken_bpe(str(path))
    tok = brisktok.load(path)
    assert tok.vocab_bytes()[: len(ranks) + 2] == [*ranks, b"", b"<|endoftext|>"]
    assert tok.vocab_bytes(skip_special_tokens=True)[len(ranks) + 1] == b""
    assert tok.token_bytes(len(ranks)) is None


@pytest.mark.parametrize("name", ["tokenizer.json", "tokenizer.model"])
def test_fallback_bytes(name):
    tok = brisktok.load(data_file(f"tokenizers/llama2/{name}"))
    ids = list(map(tok.token_to_id, ["<s>", "▁the", "<0xE4>", "▁", "<0xFF>"]))
    assert list(map(tok.token_bytes, ids)) == [b"<s>", b" the", b"\xe4", b" ", b"\xff"]
    assert tok.decode_bytes(ids) == b"the\xe4 \xff"


def test_word_pieces():
    tok = brisktok.load(hub_file("bert-base-uncased"))
    ids = list(map(tok.token_to_id, ["play", "##ing", "games", "."]))
    assert list(map(tok.token_bytes, ids)) == [b" play", b"ing", b" games", b"."]
    assert tok.decode_bytes(ids) == b"playing games."


def test_half_a_character(gpt2):
    ids = gpt2.encode("a 猫").ids[:-1]
    assert gpt2.decode_bytes(ids) == "a 猫".encode()[:-1]
    stream = DecodeStream()
    assert [stream.step(gpt2, ids), stream.flush(), stream.flush()] == [None, "a \ufffd", None]


def test_a_list_by_id_is_refused_where_ids_are_far_apart():
    tok = brisktok.Tokenizer(brisktok.models.WordLevel({"a": 0, "b": 4_000_000_000}, "a"))
    assert tok.token_bytes(4_000_000_000) == b" b"
    with pytest.raises(ValueError, match="unused ids, past the limit"):
        tok.vocab_bytes()


def test_text_that_may_begin_a_stop_string_is_withheld(gpt2):
    stream = DecodeStream(gpt2.encode("Hi\nUser:").ids, stop="\nUser:")
    steps = [stream.step(gpt2, id) for id in gpt2.encode(" a\nUser b\nUser").ids]
    assert steps == [" a", None, None, "\nUser b", None, None]
    assert (copy.copy(stream).flush(), stream.stopped) == ("\nUser", False)
    assert [stream.step(gpt2, id) for id in gpt2.encode(": more").ids] == [None, None]
    assert (stream.flush(), stream.stopped) == (None, True)


def test_bad_stop_strings():
    with pytest.raises(ValueError, match="empty"):
        DecodeStream(stop=["a", ""])
    with pytest.raises(TypeError, match="stop string 1"):
        DecodeStream(stop=["a", 2])
