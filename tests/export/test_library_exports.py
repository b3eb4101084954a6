"""tiktoken, SentencePiece and the plain vocabulary files, each checked with its library."""

import pytest

import brisktok
from brisktok import Regex, pre_tokenizers
from tests.export import runtimes, samples
from tests.support import data_file


def test_tiktoken_gives_the_same_ids(tmp_path):
    path = tmp_path / "gpt2.tiktoken"
    assert brisktok.export(samples.load("gpt2"), path, "tiktoken") == []
    assert runtimes.tiktoken(path, samples.texts()) == samples.expected("gpt2")


def test_llama3_gives_back_metas_own_ranks(tmp_path):
    path = tmp_path / "llama3.tiktoken"
    losses = brisktok.export(samples.load("llama3"), path, "tiktoken", allow_lossy=True)
    assert samples.components(losses) == {"post_processor"}
    assert path.read_bytes() == data_file("tokenizers/llama3/llama3.tiktoken").read_bytes()


def test_tiktoken_keeps_the_text_between_matches(tmp_path, byte_level):
    words = pre_tokenizers.Split(Regex("b+"), "isolated")
    spelled = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    byte_level.pre_tokenizer = pre_tokenizers.Sequence([words, spelled])
    path, texts = tmp_path / "tiny.tiktoken", ["abc ab\nbb é<|endoftext|>"]
    assert brisktok.export(byte_level, path, "tiktoken") == []
    assert runtimes.tiktoken(path, texts) == samples.ids(byte_level, texts)
    assert samples.ids(brisktok.load(path), texts) == samples.ids(byte_level, texts)


@pytest.mark.parametrize("model", ["mistral-v3/tokenizer.model", "xlnet/spiece.model"])
def test_a_sentencepiece_model_survives_the_round_trip(tmp_path, model):
    source, path = data_file(f"tokenizers/{model}"), tmp_path / "tokenizer.model"
    assert brisktok.export(brisktok.load(source), path, "sentencepiece") == []
    texts = [*samples.texts(), "a[REFERENCE_DOC_1] b<eop>(c)", "a" + " " * 19 + "b"]
    assert runtimes.sentencepiece(path, texts) == runtimes.sentencepiece(source, texts)


def test_sentencepiece_gives_the_ids_of_a_tokenizer_json(tmp_path):
    tokenizer, texts = samples.load("llama2"), samples.texts()
    (loss,) = brisktok.export(tokenizer, tmp_path, "sentencepiece", allow_lossy=True)
    assert "control pieces" in loss
    result = runtimes.sentencepiece(tmp_path / "tokenizer.model", texts)
    batch = tokenizer.encode_flat(texts, add_special_tokens=False, split_special_tokens=True)
    assert result["ids"] == [batch[row].tolist() for row in range(len(texts))]
    assert result["decoded"] == tokenizer.decode_batch(result["ids"])
    assert result["named"] == [0, 1, 2, -1]


def test_sentencepiece_runs_a_unigram_tokenizer_json(tmp_path):
    losses = brisktok.export(samples.load("t5-small"), tmp_path, "sentencepiece", allow_lossy=True)
    assert samples.components(losses) == {"added_tokens", "normalizer", "model", "pre_tokenizer"}
    rows = runtimes.sentencepiece(tmp_path / "tokenizer.model", samples.texts()[:300])["ids"]
    assert rows == samples.expected("t5-small", special=False)[:300]


def test_transformers_reads_the_plain_files(tmp_path):
    names = ["gpt2", "roberta-base", "bert-base-cased", "clip"]
    for name in names:
        assert brisktok.export(samples.load(name), tmp_path / name, "vocab") == []
        read_back = brisktok.load(tmp_path / name)
        assert samples.ids(read_back, samples.texts()) == samples.expected(name)
    rows = runtimes.transformers([tmp_path / name for name in names], samples.texts())
    assert rows == [samples.expected(name) for name in names]
