"""What is refused, what a lossy export lists, and that a failed write changes nothing."""

import json
import pickle

import pytest

import brisktok
from brisktok import AddedToken, decoders, models, normalizers, pre_tokenizers
from tests.export.samples import components
from tests.formats.common import write
from tests.formats.test_ranks import ranks_file
from tests.formats.test_sentencepiece import train

BYTE_LEVEL_FORMATS = ["gguf", "mtok", "tiktoken", "vocab"]
CHANGES = {
    "normalizer": lambda tok: setattr(
        tok, "normalizer", normalizers.Replace(brisktok.Regex("a|b"), "")
    ),
    "decoder": lambda tok: setattr(tok, "decoder", decoders.CTC()),
    "truncation": lambda tok: tok.enable_truncation(8),
    "padding": lambda tok: tok.enable_padding(),
    "model": lambda tok: setattr(tok.model, "dropout", 0.1),
    "pre_tokenizer": lambda tok: setattr(
        tok,
        "pre_tokenizer",
        pre_tokenizers.Sequence([pre_tokenizers.UnicodeScripts(), tok.pre_tokenizer]),
    ),
}


@pytest.mark.parametrize("format", BYTE_LEVEL_FORMATS)
@pytest.mark.parametrize("component", CHANGES)
def test_a_component_that_would_be_lost_is_named(tmp_path, byte_level, format, component):
    assert brisktok.export(byte_level, tmp_path / "before", format) == []
    CHANGES[component](byte_level)
    with pytest.raises(
        brisktok.LossyExportError, match=f"(?s)- {component}.*allow_lossy"
    ) as refusal:
        brisktok.export(byte_level, tmp_path / "new" / "after", format)
    assert not (tmp_path / "new").exists()
    losses = brisktok.export(byte_level, tmp_path / "new" / "after", format, allow_lossy=True)
    assert losses == pickle.loads(pickle.dumps(refusal.value)).losses
    assert components(losses) == {component}
    assert (tmp_path / "new" / "after").exists()


@pytest.mark.parametrize("format", ["gguf", "mtok", "mnn-txt", "sentencepiece"])
def test_a_flag_of_an_added_token_is_named(tmp_path, marked, format):
    marked.encode_special_tokens = format == "sentencepiece"
    assert brisktok.export(marked, tmp_path, format) == []
    marked.add_tokens([AddedToken("ba", single_word=True, normalized=False)])
    with pytest.raises(brisktok.LossyExportError, match='added_tokens.*"ba"'):
        brisktok.export(marked, tmp_path, format)


@pytest.mark.parametrize(
    ("merges", "words"),
    [
        ([("a", "b"), ("ab", "c"), ("Ġ", "ab")], "merges in id order"),
        ([("a", "b"), ("Ġ", "ab")], 'joins any two parts.*"abc"'),
    ],
)
def test_merges_that_no_ranking_equals_are_refused(tmp_path, byte_level, merges, words):
    byte_level.model = models.BPE(byte_level.get_vocab(with_added_tokens=False), merges)
    with pytest.raises(brisktok.LossyExportError, match=f"merges: tiktoken {words}"):
        brisktok.export(byte_level, tmp_path, "tiktoken")


@pytest.mark.parametrize(
    "format", ["gguf", "mtok", "mnn-txt", "tiktoken", "sentencepiece", "vocab"]
)
def test_a_model_with_no_form_is_refused_even_if_losses_are_allowed(tmp_path, format):
    tokenizer = brisktok.Tokenizer(models.WordLevel({"a": 0}, "a"))
    with pytest.raises(ValueError, match="model: .* this is WordLevel"):
        brisktok.export(tokenizer, tmp_path, format, allow_lossy=True)


def test_a_token_that_shares_its_id_gets_no_rank(tmp_path, byte_level):
    document = json.loads(byte_level.to_str())
    document["model"]["vocab"] |= {"<|endoftext|>": 259, "xyz": 258, "zyx": 259}
    shared = brisktok.Tokenizer.from_str(json.dumps(document))
    losses = brisktok.export(shared, tmp_path, "tiktoken", allow_lossy=True)
    assert any("share an id" in loss and '"xyz", "zyx"' in loss for loss in losses)
    assert brisktok.load(tmp_path).encode("abc<|endoftext|>").ids == [258, 259]


def test_merges_that_a_shared_id_would_misspell_are_refused(tmp_path, byte_level):
    document = json.loads(byte_level.to_str())
    document["model"]["vocab"] = {"c": 0, "b": 1, "ab": 2, "a": 0}
    document["model"]["merges"] = ["a b"]
    with pytest.raises(ValueError, match="several tokens have the id 0"):
        brisktok.export(brisktok.Tokenizer.from_str(json.dumps(document)), tmp_path, "vocab")


def test_a_second_text_for_a_special_id_is_named(tmp_path):
    path = write(tmp_path, {"ranks": ranks_file([])}) / "ranks"
    tokenizer = brisktok.load(path, pattern=".", special_tokens={"<a>": 256, "<b>": 256})
    with pytest.raises(brisktok.LossyExportError, match='share an id.*"<b>"'):
        brisktok.export(tokenizer, tmp_path, "vocab")


def test_the_config_keeps_the_flags_of_a_token_with_a_role(tmp_path, byte_level):
    brisktok.export(byte_level, tmp_path, "vocab")
    write(tmp_path, {"tokenizer_config.json": {"tokenizer_class": "Qwen2Tokenizer"}})
    qwen = brisktok.load(tmp_path)
    assert brisktok.export(qwen, tmp_path, "vocab") == []
    qwen.add_special_tokens([AddedToken("<|endoftext|>", lstrip=True, normalized=False)])
    assert brisktok.export(qwen, tmp_path, "vocab") == []
    assert brisktok.load(tmp_path).encode("ab <|endoftext|>").ids == [256, 259]


def test_denormalization_rules_are_named(tmp_path):
    rules = write(tmp_path, {"out.tsv": "7A\t61\n"}) / "out.tsv"
    options = {"normalization_rule_name": "identity", "denormalization_rule_tsv": str(rules)}
    tokenizer = brisktok.load(train(tmp_path, model_type="bpe", **options))
    for format in "gguf", "mtok", "mnn-txt":
        with pytest.raises(brisktok.LossyExportError, match="decoder: .*denormalization"):
            brisktok.export(tokenizer, tmp_path, format)


def test_a_huge_id_allocates_nothing(tmp_path, byte_level):
    byte_level.model = models.BPE({"a": 4_000_000_000}, [])
    with pytest.raises(ValueError, match="ids up to 4000000000"):
        brisktok.export(byte_level, tmp_path, "gguf", allow_lossy=True)


def test_wrong_arguments_are_explained(tmp_path, byte_level):
    with pytest.raises(ValueError, match='no format "onnx".*gguf'):
        brisktok.export(byte_level, tmp_path, "onnx")
    with pytest.raises(ValueError, match="compat goes with the format json"):
        brisktok.export(byte_level, tmp_path, "gguf", compat="0.15")
    with pytest.raises(TypeError, match="brisktok.load"):
        brisktok.export("gpt2", tmp_path)
