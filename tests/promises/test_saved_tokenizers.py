"""Tokenizers saved by a release open in every later one. The samples must never be rewritten."""

import json
import pickle
from pathlib import Path

import pytest

import brisktok

SAMPLES = Path(__file__).with_name("samples")
EXPECTED = json.loads((SAMPLES / "expected.json").read_bytes())


@pytest.mark.parametrize("version", EXPECTED)
def test_a_saved_tokenizer_opens_whole(version):
    path, expected = SAMPLES / f"{version}.json", EXPECTED[version]
    tokenizer = brisktok.load(path)
    assert json.loads(tokenizer.to_str()) == json.loads(path.read_bytes())
    assert json.loads(tokenizer.to_str())["version"] == version
    assert tokenizer.encode(expected["text"]).ids == expected["ids"]
    assert tokenizer.decode(expected["ids"]) == expected["decoded"]


def test_a_pickle_keeps_what_the_json_lacks():
    tokenizer, metadata, trainer = pickle.loads((SAMPLES / "with_metadata.pickle").read_bytes())
    assert tokenizer.to_str() == brisktok.load(SAMPLES / "1.0.json").to_str()
    assert (tokenizer.cache_limit, tokenizer.encode_special_tokens) == (1 << 20, True)
    assert tokenizer.metadata == metadata
    assert (metadata.eos_token, metadata.stop_ids) == ("[UNK]", [1])
    assert metadata.chat_template == "{{ messages[0].content }}{{ eos_token }}"
    assert (trainer.vocab_size, trainer.special_tokens[0].content) == (77, "<s>")


def test_an_old_pickles_truncation_and_padding_apply_to_every_call():
    tokenizer = pickle.loads((SAMPLES / "with_lengths.pickle").read_bytes())
    assert tokenizer.count(["a " * 9]).tolist() == [3]
    assert tokenizer.encode_padded(["a " * 9])["input_ids"].tolist() == [[1, 1, 1, 0, 0]]
    assert tokenizer.encode("a " * 9).ids == [1, 1, 1, 0, 0]


def test_pickles_of_the_tokenizers_extras_open():
    stored = (SAMPLES / "extras.pickle").read_bytes()
    ready_made, unit, token, text, annotation = pickle.loads(stored)
    assert ready_made.encode("aa").ids == [0, 0]
    assert unit is brisktok.OffsetType.CHAR
    assert (token.value, text.normalized, annotation.label) == ("a", "Ab", "x")
