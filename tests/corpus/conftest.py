import os

import pytest
import tokenizers

import brisktok
from brisktok.corpus import _chunks
from tests.corpus.helpers import TEXTS, write_jsonl


@pytest.fixture(scope="session")
def oracle():
    """A small byte-level tokenizer in `tokenizers`, with a template."""
    tokenizer = tokenizers.ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(TEXTS, 600, show_progress=False, special_tokens=["<s>", "</s>"])
    tokenizer = tokenizers.Tokenizer.from_str(tokenizer.to_str())
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        single="<s> $A", special_tokens=[("<s>", 0)]
    )
    return tokenizer


@pytest.fixture(scope="session")
def tok_file(oracle, tmp_path_factory):
    """The same one on disk, with an end token, and with settings that jobs must not apply."""
    folder = tmp_path_factory.mktemp("tokenizer")
    stored = tokenizers.Tokenizer.from_str(oracle.to_str())
    stored.enable_truncation(4)
    stored.enable_padding(length=9)
    stored.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text('{"eos_token": "</s>"}')
    return folder


@pytest.fixture(scope="session")
def tok(tok_file):
    return brisktok.load(tok_file)


@pytest.fixture(scope="session")
def ids_of(oracle):
    """The reference's ids, with special tokens in the text taken as text."""
    plain = tokenizers.Tokenizer.from_str(oracle.to_str())
    plain.encode_special_tokens = True
    return lambda texts: [e.ids for e in plain.encode_batch(texts, add_special_tokens=False)]


@pytest.fixture
def jsonl(tmp_path):
    return write_jsonl(tmp_path / "in.jsonl", TEXTS)


@pytest.fixture
def no_syncs(monkeypatch):
    """For tests that write hundreds of shards."""
    monkeypatch.setattr(os, "fsync", lambda _: None)


@pytest.fixture
def small_chunks(monkeypatch):
    """Makes small files take the paths that large ones do."""
    monkeypatch.setattr(_chunks, "_chunk_bytes", lambda: 700)
    monkeypatch.setattr(_chunks, "CHUNK_RECORDS", 11)
