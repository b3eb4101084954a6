"""Writing where there is a file already destroys nothing but its tokenizer."""

import dataclasses
import json

import gguf
import numpy
import pytest

import brisktok
from brisktok import AddedToken
from tests.export.runtimes import llama_cpp
from tests.formats.common import write
from tests.support.files import disk_full_after

TEXT = "ab abc<|endoftext|> a"


def model_file(path, rows=300, alignment=None, name="Tiny", **keys):
    """A model with a tokenizer of three tokens. Gives its tensors."""
    tensors = {
        "blk.0.attn_q.weight": numpy.arange(35, dtype=numpy.float32).reshape(5, 7),
        "token_embd.weight": numpy.arange(rows * 3, dtype=numpy.float16).reshape(rows, 3),
    }
    writer = gguf.GGUFWriter(path, "llama")
    if alignment:
        writer.add_custom_alignment(alignment)
    writer.add_name(name)
    writer.add_context_length(77)
    writer.add_array("general.tags", ["one", "two"])
    writer.add_tokenizer_model("t5")
    writer.add_token_list(["x", "y", "z"])
    writer.add_token_scores([0.0, 1.0, 2.0])
    writer.add_token_type_count(2)
    writer.add_bool("tokenizer.ggml.normalizer.lowercase", True)
    writer.add_string("tokenizer.huggingface.json", "{}")
    writer.add_uint32("tokenizer.ggml.fim_pad_token_id", 1)
    writer.add_chat_template("{{ 1 }}")
    for key, value in keys.items():
        writer.add_uint16(key, value)
    for tensor, values in tensors.items():
        writer.add_tensor(tensor, values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return {tensor: values.tolist() for tensor, values in tensors.items()}


def keys_of(path):
    return {key: field.contents() for key, field in gguf.GGUFReader(path).fields.items()}


@pytest.mark.parametrize("alignment", [None, 4096])
@pytest.mark.parametrize("family", ["byte_level", "marked"])
def test_a_model_keeps_its_weights_and_other_keys(tmp_path, request, family, alignment):
    tokenizer, path = request.getfixturevalue(family), tmp_path / "model.gguf"
    tokenizer.metadata = dataclasses.replace(tokenizer.metadata, max_length=5)
    tensors, before = model_file(path, alignment=alignment), keys_of(path)
    path.chmod(0o640)
    (tmp_path / "link.gguf").symlink_to(path)
    assert brisktok.export(tokenizer, tmp_path / "link.gguf", "gguf") == []

    assert {each.name: each.data.tolist() for each in gguf.GGUFReader(path).tensors} == tensors
    assert path.stat().st_mode & 0o777 == 0o640
    after = keys_of(path)
    kept = ("general.", "llama.", "tokenizer.chat_template", "tokenizer.ggml.token_type_count")
    assert all(after[key] == value for key, value in before.items() if key.startswith(kept))
    assert not [key for key in after if "fim_pad" in key or "huggingface" in key or "lower" in key]
    assert after["tokenizer.ggml.tokens"][299:] == ["[PAD299]"]
    assert after["tokenizer.ggml.token_type"][299:] == [gguf.TokenType.UNUSED]
    expected = tokenizer.encode(TEXT).ids
    assert brisktok.load(path).encode(TEXT).ids == expected
    assert llama_cpp(path, [TEXT])["ids"] == [expected]


@pytest.mark.parametrize(
    ("options", "format", "words"),
    [
        ({"rows": 259}, "gguf", "259 rows, too few for 260 tokens"),
        ({"split.no": 1}, "gguf", "write to the first"),
        ({}, "json", "may hold a model's weights"),
        ({}, "mtok", "may hold a model's weights"),
    ],
)
def test_a_model_that_would_be_ruined_is_left_alone(tmp_path, byte_level, options, format, words):
    path = tmp_path / "model.gguf"
    model_file(path, **options)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=f"model.gguf: .*{words}"):
        brisktok.export(byte_level, path, format, allow_lossy=True)
    assert path.read_bytes() == before


@pytest.mark.parametrize("content", [b"GGUF\1\0\0\0 old", b"GGUF\3\0\0\0\1", b"\2\0\0\0\0{}"])
def test_an_unreadable_model_is_left_alone(tmp_path, byte_level, content):
    path = write(tmp_path, {"model": content}) / "model"
    with pytest.raises(ValueError, match="model: "):
        brisktok.export(byte_level, path, "gguf")
    assert path.read_bytes() == content


def test_the_name_says_what_the_tokens_strip(tmp_path, marked):
    path, text = tmp_path / "model.gguf", "a</s> a"
    model_file(path, name="Phi-3 tiny")
    assert brisktok.export(marked, path, "gguf") == []
    assert keys_of(path)["general.name"] == "Phi 3 tiny"
    assert llama_cpp(path, [text])["ids"] == [marked.encode(text).ids]

    marked.add_special_tokens(["<s>", "<|endoftext|>", AddedToken("</s>", rstrip=True)])
    (loss,) = brisktok.export(marked, path, "gguf", allow_lossy=True)
    assert "only ASCII whitespace" in loss
    assert llama_cpp(path, [text])["ids"] == [marked.encode(text).ids]
    assert brisktok.load(path).encode(text).ids == marked.encode(text).ids


def test_a_full_disk_leaves_a_model_as_it_was(tmp_path, byte_level):
    path = tmp_path / "model.gguf"
    model_file(path)
    before = path.read_bytes()
    with disk_full_after(len(before)), pytest.raises(OSError, match="model.gguf"):
        brisktok.export(byte_level, path, "gguf")
    assert ([*tmp_path.iterdir()], path.read_bytes()) == ([path], before)


def test_no_file_is_replaced_until_all_are_written(tmp_path, byte_level):
    config = json.dumps({"notes": "x" * 20_000})
    before = {"vocab.json": "old", "merges.txt": "old", "tokenizer_config.json": config}
    write(tmp_path, before)
    with disk_full_after(10_000), pytest.raises(OSError, match="tokenizer_config.json"):
        brisktok.export(byte_level, tmp_path, "vocab")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == before


def test_a_config_keeps_what_doesnt_decide_ids(tmp_path, byte_level):
    kept = {"model_max_length": 10**30 + 1, "chat_template": "{{ 1 }}", "mine": {"a": [1, "é"]}}
    kept["limits"] = [float("inf"), -float("inf"), "Infinity"]
    stale = {"additional_special_tokens": ["ab"], "image_token": "c", "do_lower_case": True}
    replaced = {"tokenizer_class": "BertTokenizer", "add_prefix_space": True, "pad_token": "<p>"}
    config = "\ufeff" + json.dumps(kept | stale | replaced, indent=2).replace("\n", "\r\n")
    assert (
        brisktok.export(byte_level, write(tmp_path, {"tokenizer_config.json": config}), "vocab")
        == []
    )
    after = json.loads((tmp_path / "tokenizer_config.json").read_bytes())
    assert {key: after[key] for key in kept} == kept
    assert not after.keys() & stale.keys()
    assert all(after[key] != value for key, value in replaced.items())
    assert brisktok.load(tmp_path).encode(TEXT).ids == byte_level.encode(TEXT).ids


def test_a_damaged_config_is_not_replaced(tmp_path, byte_level):
    write(tmp_path, {"tokenizer_config.json": '{"mine": '})
    with pytest.raises(ValueError, match="tokenizer_config.json: .*repair or remove"):
        brisktok.export(byte_level, tmp_path, "vocab")


def test_sidecars_keep_their_other_keys(tmp_path, byte_level, marked):
    old = {
        "x.meta.json": {"normalize": "NFC", "a": 1},
        "x.config.json": {"jinja": {"a": 1}, "b": 2},
    }
    brisktok.export(byte_level, write(tmp_path, old) / "x.tiktoken", "tiktoken")
    meta = json.loads((tmp_path / "x.meta.json").read_bytes())
    assert meta.keys() == {"a", "pattern", "special_tokens"}
    marked.metadata = dataclasses.replace(marked.metadata, chat_templates={"default": "{{ 1 }}"})
    brisktok.export(marked, tmp_path / "x.txt", "mnn-txt")
    config = json.loads((tmp_path / "x.config.json").read_bytes())
    assert (config["b"], config["jinja"]["a"], config["jinja"]["chat_template"]) == (
        2,
        1,
        "{{ 1 }}",
    )


def test_another_tokenizer_json_would_hide_the_plain_files(tmp_path, byte_level, marked):
    byte_level.save(tmp_path / "tokenizer.json")
    assert brisktok.export(byte_level, tmp_path, "vocab") == []
    marked.save(tmp_path / "tokenizer.json")
    with pytest.raises(brisktok.LossyExportError, match="tokenizer.json is another tokenizer"):
        brisktok.export(byte_level, tmp_path, "vocab")


def test_saving_leaves_a_model_alone(tmp_path, byte_level):
    path = tmp_path / "model.gguf"
    model_file(path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match="model.gguf: .*may hold a model's weights"):
        byte_level.save(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("put", [brisktok.export, brisktok.Tokenizer.save])
@pytest.mark.parametrize("name", ["config.json", "tokenizer_config.json"])
def test_a_tokenizer_doesnt_take_a_configs_place(tmp_path, byte_level, put, name):
    path = tmp_path / name
    put(byte_level, path)
    put(byte_level, path)
    path.write_text('{"decoder": {}}')
    with pytest.raises(ValueError, match=f"{name}: this is a model's config"):
        put(byte_level, path)
    assert path.read_text() == '{"decoder": {}}'


@pytest.mark.parametrize(
    "stale",
    [
        {"add_prefix_space": True},
        {"pad_token": "<p>"},
        {"tokenizer_class": "GPTNeoXTokenizer", "add_eos_token": True},
    ],
)
def test_a_config_that_would_override_a_tokenizer_json_is_a_loss(tmp_path, byte_level, stale):
    write(tmp_path, {"tokenizer_config.json": {"tokenizer_class": "GPT2Tokenizer"} | stale})
    with pytest.raises(brisktok.LossyExportError, match="config gives other ids"):
        brisktok.export(byte_level, tmp_path)
    assert brisktok.export(byte_level, tmp_path / "tokenizer.json") == []
    assert brisktok.export(brisktok.load(tmp_path), tmp_path) == []
