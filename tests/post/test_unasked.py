"""Nothing is cut or padded unasked, and padding is never an ordinary token."""

import copy
import dataclasses
import json
import pickle

import pytest

import brisktok
from brisktok import Tokenizer
from tests.support import data_folder, hub_folder

LONG = "a " * 20
COPIES = {
    "itself": lambda tokenizer: tokenizer,
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "pickle": lambda tokenizer: pickle.loads(pickle.dumps(tokenizer)),
}


def words(*tokens):
    vocab = {token: id for id, token in enumerate(["!", "a", *tokens])}
    tokenizer = Tokenizer(brisktok.models.WordLevel(vocab, "!"))
    tokenizer.pre_tokenizer = brisktok.pre_tokenizers.Whitespace()
    return tokenizer


@pytest.fixture
def file(tmp_path):
    """It cuts to 4 tokens, and pads to 8 with the id 2."""
    tokenizer = words("<fill>")
    tokenizer.enable_truncation(4, stride=1)
    tokenizer.enable_padding(length=6, pad_to_multiple_of=8, pad_id=2, pad_token="<fill>")
    tokenizer.save(tmp_path / "tokenizer.json")
    return tmp_path / "tokenizer.json"


@pytest.fixture(params=COPIES)
def copied(request):
    return COPIES[request.param]


def padded(tokenizer, *texts, **options):
    return tokenizer.encode_padded(texts, **options)["input_ids"].tolist()


@pytest.mark.parametrize("load", [brisktok.load, Tokenizer.from_file])
def test_our_own_calls_ignore_a_files_lengths(file, load, copied):
    tokenizer = load(file)
    tokenizer.add_tokens(["b"])
    tokenizer.cache_limit = 0
    tokenizer = copied(tokenizer)
    assert tokenizer.count([LONG]).tolist() == [20]
    assert tokenizer.encode_flat([LONG]).ids.tolist() == [1] * 20
    assert padded(tokenizer, "a", LONG) == [[1] + [2] * 19, [1] * 20]
    assert padded(tokenizer, "a", LONG, max_length=5) == [[1, 2, 2, 2, 2], [1] * 5]


def test_the_drop_in_calls_follow_the_loader(file, copied):
    assert copied(Tokenizer.from_file(file)).encode(LONG).ids == [1] * 4 + [2] * 4
    loaded = copied(brisktok.load(file))
    assert (loaded.truncation, loaded.padding) == (None, None)
    assert [row.ids for row in loaded.encode_batch(["a", LONG])] == [[1], [1] * 20]
    assert (len(loaded.encode(LONG).offsets), loaded.encode(LONG).overflowing) == (20, [])


def test_a_files_lengths_are_saved_and_converted_until_removed(file, copied, tmp_path):
    tokenizer = copied(brisktok.load(file))
    assert tokenizer.to_str(pretty=True) == file.read_text("utf-8")
    brisktok.export(tokenizer, tmp_path / "out.json")
    assert len(Tokenizer.from_file(tmp_path / "out.json").encode(LONG)) == 8
    tokenizer.no_truncation()
    saved = json.loads(tokenizer.to_str())
    assert (saved["truncation"], saved["padding"]["strategy"]) == (None, {"Fixed": 6})


@pytest.mark.parametrize("load", [brisktok.load, Tokenizer.from_file])
def test_what_the_caller_stores_applies_even_if_it_equals_the_files(file, load, copied):
    tokenizer = load(file)
    tokenizer.enable_truncation(4, stride=1)
    assert copied(tokenizer).count([LONG]).tolist() == [4]
    assert padded(copied(tokenizer), LONG) == [[1] * 4]
    tokenizer.enable_padding(length=5, pad_id=2)
    assert padded(copied(tokenizer), LONG) == [[1] * 4 + [2]]
    assert copied(tokenizer).encode(LONG).ids == [1] * 4 + [2]


def test_the_config_gives_the_sides_and_the_length(file, copied):
    config = {"padding_side": "left", "truncation_side": "left", "model_max_length": 3}
    file.with_name("tokenizer_config.json").write_text(json.dumps(config))
    tokenizer = copied(brisktok.load(file.parent))
    assert padded(tokenizer, "a", "! ! a a", truncation=True) == [[2, 2, 1], [0, 1, 1]]
    assert padded(tokenizer, "a", padding="max_length", padding_side="right") == [[1, 2, 2]]
    assert tokenizer.encode_flat(["! a"], max_length=1).ids.tolist() == [1]
    assert tokenizer.encode_flat(["! a"], max_length=1, truncation_side="right").ids.tolist() == [0]


def test_with_no_pad_token_the_end_token_pads_or_else_nothing():
    tokenizer = words("<end>")
    assert padded(tokenizer, "a", "!") == [[1], [0]]
    assert padded(tokenizer, "a", "a a", pad_id=7) == [[1, 7], [1, 1]]
    with pytest.raises(ValueError, match="no padding token.*pass pad_id"):
        padded(tokenizer, "a", "a a", return_attention_mask=False)
    tokenizer.metadata = dataclasses.replace(tokenizer.metadata, eos_token="<end>")
    assert padded(tokenizer, "a", "a a") == [[1, 2], [1, 1]]
    tokenizer.add_special_tokens(["<pad>"])
    assert padded(tokenizer, "a", "a a") == [[1, 3], [1, 1]]


def test_a_files_default_pad_id_is_no_pad_token():
    tokenizer = words()
    tokenizer.enable_padding()
    with pytest.raises(ValueError, match="no padding token"):
        padded(Tokenizer.from_str(tokenizer.to_str()), "a", "a a")


def test_stored_padding_with_no_id_is_no_ordinary_token(copied):
    tokenizer = words("<end>", "<fill>")
    tokenizer.metadata = dataclasses.replace(tokenizer.metadata, eos_token="<end>")
    tokenizer.enable_padding(length=2)
    assert padded(copied(tokenizer), "a") == [[1, 2]]
    assert padded(tokenizer, "a", pad_id=0) == [[1, 0]]
    tokenizer.enable_padding(length=2, pad_token="<fill>")
    assert padded(tokenizer, "a") == [[1, 3]]


def test_minilm_reads_past_its_files_128_tokens():
    tokenizer = brisktok.load(hub_folder("all-MiniLM-L6-v2"))
    text = "A plain sentence about rivers. " * 100
    assert tokenizer.count([text])[0] == len(tokenizer.encode(text)) == 602
    assert tokenizer.encode_padded(["Hi", text], max_length=256)["input_ids"].shape == (2, 256)


def test_gemma_pads_on_the_left():
    tokenizer = brisktok.load(data_folder("tokenizers/gemma3"))
    mask = tokenizer.encode_padded(["Hi", "Hi there my friend"])["attention_mask"]
    assert mask[0].tolist() == [0, 0, 0, 1, 1]


def test_llamas_padding_decodes_to_nothing():
    tokenizer = brisktok.load(data_folder("tokenizers/llama3"))
    assert tokenizer.decode(padded(tokenizer, "Hi", "Hi there my friend")[0]) == "Hi"
