import os
import shutil

import pytest
import tokenizers

import brisktok
from brisktok.corpus import _chunks
from tests.corpus.helpers import CHATS, TEXTS, write_jsonl, write_records

CHAT_TEMPLATE = """\
{{- greeting }}{% if tools %}{{ tools | tojson }}{% endif %}
{%- for message in messages %}
{%- if message.role == "narrator" %}{{ raise_exception("no narrator here") }}{% endif %}
{{- "<s>" + message.role + "\\n" + message.content }}
{%- for call in message.tool_calls or [] %}{{ call.function | tojson }}{% endfor %}
{{- "</s>\\n" }}
{%- endfor %}
{%- if add_generation_prompt %}{{ "<s>assistant\\n" }}{% endif %}"""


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


@pytest.fixture(scope="session")
def chat_folder(tok_file, tmp_path_factory):
    folder = shutil.copytree(tok_file, tmp_path_factory.mktemp("chat") / "model")
    (folder / "chat_template.jinja").write_text(CHAT_TEMPLATE)
    return folder


@pytest.fixture
def chat_tok(chat_folder):
    return brisktok.load(chat_folder)


@pytest.fixture
def chats(tmp_path):
    return write_records(tmp_path / "chats.jsonl", [{"messages": chat} for chat in CHATS])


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
