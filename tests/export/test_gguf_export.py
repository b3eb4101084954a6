"""GGUF, checked with llama.cpp."""

import dataclasses
import json
import subprocess

import pytest

import brisktok
from tests.export import samples
from tests.export.runtimes import llama_cpp
from tests.support import conda_program, corpus_sample, data_file


@pytest.mark.parametrize("name", ["gpt2", "SmolLM2-135M-Instruct", "llama2", "llama3"])
def test_an_export_with_no_losses_gives_the_same_ids(tmp_path, name):
    tokenizer, path = samples.load(name), tmp_path / "vocab.gguf"
    assert brisktok.export(tokenizer, path, "gguf") == []
    prose = [*corpus_sample("multilingual", 15, 500), *corpus_sample("code", 15, 500)]
    result = llama_cpp(path, samples.texts() + prose)
    assert result["ids"] == samples.expected(name) + samples.ids(tokenizer, prose)
    assert result["template"] == tokenizer.metadata.chat_template
    assert set(result["stops"]) >= set(tokenizer.metadata.stop_ids)
    assert samples.ids(brisktok.load(path), samples.texts()) == samples.expected(name)


@pytest.mark.parametrize(
    ("name", "lost", "at_least"),
    [
        ("bert-base-uncased", {"normalizer", "model.max_input_chars_per_word"}, 458),
        ("t5-small", {"normalizer", "model", "pre_tokenizer"}, 498),
    ],
)
def test_a_lossy_export_names_what_differs(tmp_path, name, lost, at_least):
    path = tmp_path / "vocab.gguf"
    losses = brisktok.export(samples.load(name), path, "gguf", allow_lossy=True)
    assert samples.components(losses) == lost
    rows = llama_cpp(path, samples.texts())["ids"]
    assert samples.agreement(rows, samples.expected(name)) >= at_least


def test_a_sentencepiece_model_keeps_its_tied_scores(tmp_path):
    tokenizer = brisktok.load(data_file("tokenizers/llama2/tokenizer.model"))
    assert brisktok.export(tokenizer, tmp_path, "gguf") == []
    texts = [f"a{' ' * length}b" for length in range(40)]
    assert llama_cpp(tmp_path / "tokenizer.gguf", texts)["ids"] == samples.ids(tokenizer, texts)


def test_an_ordinary_token_that_llama_cpp_takes_for_a_control_token(tmp_path, byte_level):
    vocab = byte_level.get_vocab() | {"</s>": 260}
    byte_level.model = brisktok.models.BPE(vocab, [])
    (loss,) = brisktok.export(byte_level, tmp_path, "gguf", allow_lossy=True)
    assert '"</s>"' in loss and 260 not in byte_level.encode("</s>").ids
    assert llama_cpp(tmp_path / "tokenizer.gguf", ["</s>"])["ids"] == [[260]]


def test_gaps_added_tokens_and_templates_in_llama_tokenize(tmp_path, byte_level):
    vocab = byte_level.get_vocab(with_added_tokens=False) | {"ca": 300, "[PAD290]": 301}
    byte_level.model = brisktok.models.BPE(vocab, [("a", "b"), ("c", "a")])
    byte_level.add_tokens(["two words"])
    templates = {"default": "{{ 1 }}", "tool_use": "{{ 2 }}"}
    byte_level.metadata = dataclasses.replace(byte_level.metadata, chat_templates=templates)
    path, text = tmp_path / "vocab.gguf", "ab ca two words<|endoftext|>"
    assert brisktok.export(byte_level, path, "gguf") == []
    program = conda_program("llama-tokenize", "llama.cpp=9222=cpu*")
    command = [program, "-m", path, "--stdin", "--ids", "--no-escape", "--log-disable"]
    printed = subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout
    assert json.loads(printed) == byte_level.encode(text).ids
    assert brisktok.load(path).metadata.chat_templates == templates


@pytest.mark.parametrize(
    ("name", "text"),
    [("mistral-v3", "[INST]Hi[/INST] Yo"), ("qwen3", "cafe\u0301"), ("roberta-base", "a <mask> b")],
)
def test_what_llama_cpp_approximates_still_reads_back(tmp_path, name, text):
    tokenizer = samples.load(name)
    assert brisktok.export(tokenizer, tmp_path, "gguf", allow_lossy=True)
    assert brisktok.load(tmp_path).encode(text).ids == tokenizer.encode(text).ids


def test_a_file_that_needs_a_newer_llama_cpp_says_so(tmp_path):
    tokenizer = samples.load("deepseek-v3")
    with pytest.warns(UserWarning, match="newer llama.cpp than b9222.*~.*f5e6915"):
        assert brisktok.export(tokenizer, tmp_path, "gguf") == []
    plain, tilde = llama_cpp(tmp_path / "tokenizer.gguf", ["a -b", "a ~b"])["ids"]
    assert plain == tokenizer.encode("a -b").ids
    assert tilde != tokenizer.encode("a ~b").ids


def test_stop_ids_that_llama_cpp_knows_by_name_take_no_room(tmp_path, byte_level):
    byte_level.add_special_tokens(["<|im_end|>", "<|eom_id|>", "<a>", "<b>", "<c>"])
    stops = [259, 260, 261, 262, 263]
    byte_level.metadata = dataclasses.replace(byte_level.metadata, stop_ids=stops)
    assert brisktok.export(byte_level, tmp_path, "gguf") == []
    assert llama_cpp(tmp_path / "tokenizer.gguf", [])["stops"] == stops
    byte_level.metadata = dataclasses.replace(byte_level.metadata, stop_ids=[*stops, 264])
    with pytest.raises(brisktok.LossyExportError, match='stop_ids.*"<c>"'):
        brisktok.export(byte_level, tmp_path, "gguf")
