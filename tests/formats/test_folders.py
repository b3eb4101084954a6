"""Plain vocabularies against transformers, the choice of file, and the metadata beside it."""

import dataclasses
import pickle
import shutil

import pytest
import transformers

import brisktok
from tests.formats.common import assert_encodes, assert_survives_saving, texts, write
from tests.formats.test_gguf import SMALL, gguf
from tests.support import CASES, HUB_TOKENIZERS, assert_same, data_file, data_folder, hub_folder

ROLES = ["bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"]
TINY = (CASES / "files" / "added_ids_reassigned.json").read_bytes()
WORDS = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nhello\n##s\n"


def without_json(name, folder):
    ignore = shutil.ignore_patterns("tokenizer.json")
    return shutil.copytree(hub_folder(name), folder, ignore=ignore, dirs_exist_ok=True)


def assert_equals_transformers(folder):
    ours, theirs = brisktok.load(folder), transformers.AutoTokenizer.from_pretrained(folder)
    added = list(theirs.get_added_vocab())
    sample = texts()[::3] + [f"A {token} b{token.upper()}{token}c" for token in added[:30]]
    rows = theirs(sample)["input_ids"]
    assert_encodes(ours, sample, rows, add_special_tokens=True)
    for skip in False, True:
        expected = [theirs.backend_tokenizer.decode(row, skip_special_tokens=skip) for row in rows]
        assert_same(ours.decode_batch(rows, skip), expected)
    pair = "Hello there", " and again"
    actual, expected = ours.encode(*pair), theirs.backend_tokenizer.encode(*pair)
    assert (actual.ids, actual.type_ids) == (expected.ids, expected.type_ids)
    assert actual.offsets == expected.offsets
    assert ours.get_vocab() == theirs.get_vocab()
    assert all(getattr(ours.metadata, role) == getattr(theirs, role) for role in ROLES)
    return ours


@pytest.mark.parametrize(
    "name",
    ["gpt2", "whisper-tiny", "SmolLM2-135M-Instruct", "bert-base-cased"]
    + ["all-MiniLM-L6-v2", "all-mpnet-base-v2"],
)
def test_hub_folders_without_tokenizer_json(name, tmp_path):
    assert_survives_saving(assert_equals_transformers(without_json(name, tmp_path)), texts()[::20])


def test_clip_is_known_by_its_vocabulary(tmp_path):
    files = {name: data_file(f"tokenizers/clip/{name}") for name in ("vocab.json", "merges.txt")}
    write(tmp_path, {name: path.read_bytes() for name, path in files.items()})
    bare = brisktok.load(tmp_path / "merges.txt").to_str()
    write(tmp_path, {"tokenizer_config.json": {"tokenizer_class": "CLIPTokenizer"}})
    assert brisktok.load(tmp_path).to_str() == bare


@pytest.mark.parametrize("name", ["gpt2", "bert-base-uncased", "t5-small", "xlm-roberta-base"])
def test_hub_names_give_the_metadata_that_transformers_gives(name):
    theirs = transformers.AutoTokenizer.from_pretrained(hub_folder(name))
    metadata = brisktok.load(HUB_TOKENIZERS[name]).metadata
    assert all(getattr(metadata, role) == getattr(theirs, role) for role in ROLES)
    assert metadata.special_ids == sorted(theirs.all_special_ids)
    assert metadata.max_length == theirs.model_max_length


@pytest.mark.parametrize(
    ("name", "stops"),
    [
        ("llama3", ["<|eot_id|>"]),
        ("qwen3", ["<|im_end|>"]),
        ("gpt-oss", ["<|return|>", "<|call|>"]),
    ],
)
def test_chat_models_stop_at_the_end_of_a_turn(name, stops):
    ours = brisktok.load(data_folder(f"tokenizers/{name}"))
    metadata = ours.metadata
    assert set(stops) <= {ours.id_to_token(id) for id in metadata.stop_ids}
    assert ours.token_to_id("<|end|>") not in metadata.stop_ids
    assert metadata.prefix_ids == ours.encode("").ids
    assert "messages" in metadata.chat_template


@pytest.mark.parametrize(("given", "stops"), [(1, [1, 4]), ([2, 4, 1], [2, 4, 1]), (None, [4])])
def test_metadata_of_a_folder(tmp_path, given, stops):
    config = {"eos_token": {"content": "<x>"}, "pad_token": "c", "image_token": "<y>"}
    config |= {"model_max_length": 10**30, "clean_up_tokenization_spaces": True}
    config["chat_template"] = [{"name": "default", "template": "old"}]
    files = {"tokenizer.json": TINY, "tokenizer_config.json": config}
    files["generation_config.json"] = {"eos_token_id": given}
    files["config.json"] = {"limits": [0, float("inf")]}
    ours = brisktok.load(write(tmp_path, files))
    metadata = ours.metadata
    assert metadata.special_tokens == {"eos_token": "<x>", "pad_token": "c", "image_token": "<y>"}
    assert (metadata.stop_ids, metadata.max_length, metadata.chat_template) == (stops, None, "old")
    assert metadata.clean_up_tokenization_spaces is True
    assert ours.encode_padded(["a", "ab"])["input_ids"].tolist() == [[0, 2], [0, 1]]
    assert pickle.loads(pickle.dumps(ours)).metadata == metadata

    write(tmp_path, {"chat_template.jinja": "a\r\nb", "additional_chat_templates/rag.jinja": "r"})
    templates = brisktok.load(tmp_path / "tokenizer.json").metadata.chat_templates
    assert templates == {"default": "a\nb", "rag": "r"}


def test_pythons_numbers_are_read_and_the_same_words_in_strings_stay(tmp_path):
    template = 'Infinity "NaN" Infinity\\'
    config = {"chat_template": template, "model_max_length": float("inf")}
    files = {"tokenizer.json": TINY, "tokenizer_config.json": config}
    files["config.json"] = {"loss": float("nan"), "floor": float("-inf")}
    metadata = brisktok.load(write(tmp_path, files)).metadata
    assert (metadata.chat_template, metadata.max_length) == (template, None)


def test_metadata_follows_edits_and_can_be_replaced(tmp_path):
    ours = brisktok.load(write(tmp_path, {"vocab.txt": WORDS}))
    ours.add_special_tokens(["<new>"])
    assert (ours.metadata.special_ids, ours.metadata.prefix_ids) == ([0, 1, 2, 3, 4, 7], [2])
    ours.metadata = dataclasses.replace(ours.metadata, eos_token="<new>")
    assert ours.metadata.stop_ids == [7]
    with pytest.raises(ValueError, match="metadata"):
        ours.metadata = dataclasses.replace(ours.metadata, stop_ids="x")


def test_what_the_spec_forgets_is_kept_for_the_doctor(tmp_path):
    config = {"added_tokens_decoder": {"9": {"content": "<x>"}}, "eos_token": "<gone>"}
    write(tmp_path, {"tokenizer.json": TINY, "tokenizer_config.json": config})
    findings = "\n".join(brisktok._native.read_path(tmp_path, None, None).origin[2])
    assert '"<x>" has the id 7 in the file, but gets 4' in findings
    assert '"<x>" the id 9, not 4' in findings
    assert 'eos_token "<gone>" is not a token' in findings


def test_a_folder_prefers_tokenizer_json(tmp_path):
    write(tmp_path, {"x.gguf": gguf(**SMALL)})
    assert brisktok.load(tmp_path).get_vocab_size() == 4
    write(tmp_path, {"vocab.txt": WORDS})
    assert brisktok.load(tmp_path).get_vocab_size() == 7
    write(tmp_path, {"tokenizer.json": TINY})
    assert brisktok.load(tmp_path).token_to_id("<x>") == 4


@pytest.mark.parametrize(
    ("files", "error", "message"),
    [
        ({}, FileNotFoundError, "no tokenizer is here"),
        ({"a.model": "", "b.model": ""}, ValueError, 'both "a.model" and "b.model"'),
        ({"tokenizer.json": ""}, ValueError, "empty"),
        ({"tokenizer.model": "<html>"}, ValueError, "not a tokenizer in a known format"),
        ({"vocab.json": '{"a": 0, "b"', "merges.txt": ""}, ValueError, r"vocab\.json: .*cut short"),
        ({"vocab.json": {"a": 0}, "merges.txt": "\n\na"}, ValueError, r"merges\.txt: line 3"),
        ({"vocab.json": {"a": 0}, "merges.txt": ""}, ValueError, "no tokenizer_class"),
        ({"vocab.json": {"a": 0}}, FileNotFoundError, r"merges\.txt"),
        ({"vocab.txt": " \n\n"}, ValueError, r"vocab\.txt: .*empty"),
        (
            {"vocab.txt": "a\nb", "config.json": {"model_type": "bert"}},
            ValueError,
            r'"\[UNK\]" is not',
        ),
        (
            {"vocab.txt": WORDS, "added_tokens.json": {"a": 9, "b": 9}},
            ValueError,
            "both have the id",
        ),
        ({"config.json": {"model_type": "marian"}}, ValueError, r"needs source\.spm"),
        (
            {"config.json": {"model_type": "canine"}},
            ValueError,
            "CanineTokenizer.*use transformers",
        ),
        (
            {"vocab.txt": WORDS, "tokenizer_config.json": {"tokenizer_class": "MecabTokenizer"}},
            ValueError,
            "MecabTokenizer",
        ),
        (
            {"vocab.txt": WORDS, "tokenizer_config.json": {"do_lower_case": "no"}},
            ValueError,
            r'tokenizer_config\.json: do_lower_case: found "no"',
        ),
    ],
)
def test_bad_folders(tmp_path, files, error, message):
    with pytest.raises(error, match=message):
        brisktok.load(write(tmp_path, files))


def test_a_missing_file_is_not_taken_for_a_hub_name():
    for source in "missing/tokenizer.json", "./missing", "a/b/c":
        with pytest.raises(FileNotFoundError):
            brisktok.load(source)


def test_options_for_another_format_are_refused(tmp_path):
    with pytest.raises(ValueError, match="pattern is for tiktoken ranks"):
        brisktok.load(write(tmp_path, {"tokenizer.json": TINY}), pattern=".")


def test_a_cased_vocabulary_with_no_config_is_pointed_out(tmp_path):
    with pytest.warns(UserWarning, match="do_lower_case"):
        brisktok.load(write(tmp_path, {"vocab.txt": WORDS + "Hello\n"}))
