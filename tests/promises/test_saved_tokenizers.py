"""Tokenizers saved by a release open in every later one. The samples must never be rewritten."""

import json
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
