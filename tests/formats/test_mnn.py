"""Files from MNN's own exporter against the tokenizers that they were made from."""

import functools
import json

import pytest

import brisktok
from tests.formats.common import assert_encodes, assert_survives_saving, ids_of, load_quietly, write
from tests.formats.test_damage import mtok
from tests.support import data_file


@functools.cache
def cases():
    return json.loads(data_file("mnn/cases.json").read_bytes())


@pytest.mark.parametrize(
    ("name", "tokens"),
    [
        ("gpt2.mtok", ["Hello"]),
        ("smollm2.mtok", ["Hello"]),
        ("bert-base-uncased.mtok", ["[CLS]", "hello", "[SEP]"]),
        ("t5-small.mtok", ["▁Hello", "</s>"]),
        ("t5-small.kind0.txt", ["▁Hello"]),
        ("gpt2.kind1.txt", ["Hello"]),
        ("bert-base-uncased.kind2.txt", ["[CLS]", "hello", "[SEP]"]),
        ("gpt2.kind3.txt", ["Hello"]),
    ],
)
def test_samples_equal_their_sources(name, tokens):
    ours, texts = load_quietly(data_file(f"mnn/{name}")), cases()["texts"]
    assert_encodes(ours, texts, cases()["files"][name]["tokenizers"])
    assert ours.encode("Hello").tokens == tokens
    assert ours.decode(ids_of(ours, ["hello, big world"])[0]) == "hello, big world"
    assert_survives_saving(ours, texts[::5])


def test_an_inferred_pattern_is_announced_and_can_be_overridden():
    path = data_file("mnn/gpt2.kind3.txt")
    with pytest.warns(UserWarning, match="GPT-2"):
        assert brisktok.load(path).metadata.stop_ids == [50256]
    assert brisktok.load(path, pattern=".").encode("the").tokens == ["t", "h", "e"]


def test_whole_scores_mean_bpe(tmp_path):
    pieces = ["PHVuaz4= 0.0 2", "PHM+ 0.0 3", "IA== -3.0 1", "YQ== -4.0 1", "YWE= -1.0 1"]
    lines = ["430 0", "2 0 1", "0 1 1 ", "6", *pieces, "4paBYQ== -2.0 1", ""]
    ours = brisktok.load(write(tmp_path, {"tokenizer.txt": "\r\n".join(lines)}))
    assert ours.encode("a aa?").tokens == ["<s>", "▁a", "▁", "aa", "<unk>"]


def test_a_pattern_is_refused_by_the_kinds_that_would_ignore_it():
    for name in "t5-small.kind0.txt", "bert-base-uncased.kind2.txt":
        with pytest.raises(ValueError, match="pattern is for byte-level BPE"):
            brisktok.load(data_file(f"mnn/{name}"), pattern=".")


def test_a_replacement_that_lost_its_regex_is_announced(tmp_path):
    content = mtok().replace(b"\n\6", b"\n\4\2\0\0\0" + b"\3\0\0\1\0b" + b"\6", 1)
    with pytest.warns(UserWarning, match="lost its regex"):
        assert brisktok.load(write(tmp_path, {"x.mtok": content})).encode("éb").tokens == ["ab"]
