"""`brisktok train`."""

import gzip
import json

import pytest
import tokenizers
from click.testing import CliRunner

import brisktok
from brisktok.cli import main

LINES = ["the ferry leaves at nine", "a heron stands in the reeds", "rain fell on the quay"] * 20


def train(*arguments):
    return CliRunner().invoke(main, ["train", *map(str, arguments)])


@pytest.fixture
def text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("\n".join(LINES), "utf-8-sig")
    return "a.txt"


@pytest.mark.parametrize("model", ["bpe", "unigram", "wordpiece", "wordlevel"])
def test_the_file_gives_the_text_back_and_loads_in_the_reference(text, model):
    done = train(text, "--model", model, "--vocab-size", 280, "--special-token", "<x>")
    assert done.output.startswith("wrote: tokenizer.json"), done.output
    tok = brisktok.load("tokenizer.json")
    encoding = tok.encode(f"{LINES[1]}<x>")
    assert tok.decode(encoding.ids) == LINES[1] and "<x>" in encoding.tokens
    assert list(map(tok.id_to_token, encoding.ids)) == encoding.tokens
    assert (
        tokenizers.Tokenizer.from_file("tokenizer.json").encode(f"{LINES[1]}<x>").ids
        == encoding.ids
    )
    assert not any("\ufeff" in token or "ï»" in token for token in tok.get_vocab())


def test_records_give_their_field_alone(text, tmp_path):
    records = "".join(json.dumps({"body": line, "zzz": 1}) + "\n" for line in LINES)
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(records.encode()))
    assert train("b.jsonl.gz", "--field", "body", "-o", "b.json").exit_code == 0
    tok = brisktok.load("b.json")
    assert tok.token_to_id("Ġheron") and tok.token_to_id("zz") is None
    assert tok.decode(tok.encode("unseen 猫\r\n").ids) == "unseen 猫\r\n"


def test_nothing_is_replaced_or_written_in_vain(text, tmp_path):
    assert "--overwrite" in train(text, "-o", text).output
    (tmp_path / "empty.txt").touch()
    for source in ("empty.txt", "missing.txt"):
        assert train(source).exit_code == 1
    assert not (tmp_path / "tokenizer.json").exists()
    assert [train(text).exit_code, train(text).exit_code] == [0, 1]
    assert train(text, "--overwrite").exit_code == 0
