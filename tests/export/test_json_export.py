"""tokenizer.json for older readers, checked with their real wheels."""

import pytest
import tokenizers

import brisktok
from brisktok import decoders, models, normalizers, pre_tokenizers
from tests.export import samples
from tests.export.runtimes import old_tokenizers
from tests.support import data_file, tokenizer_path

TEXTS = ["ab abc", " ab\nab", "a  b 12"]


def test_bge_m3_fails_in_djls_reader_and_its_export_loads(tmp_path):
    source, exported = tmp_path / "bge-m3.json", tmp_path / "exported.json"
    reference = tokenizers.Tokenizer.from_file(str(tokenizer_path("xlm-roberta-base")))
    one_space = tokenizers.normalizers.Replace(tokenizers.Regex(" {2,}"), " ")
    reference.normalizer = tokenizers.normalizers.Sequence([reference.normalizer, one_space])
    reference.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    reference.save(str(source))
    assert "PyPreTokenizerTypeWrapper at line 73 column 3" in old_tokenizers("0.15.0", source, [])

    assert brisktok.export(brisktok.load(source), exported, "json", compat="0.15") == []
    texts = [*samples.texts(), *("-" * length for length in range(30))]
    expected = samples.ids(tokenizers.Tokenizer.from_file(str(source)), texts)
    assert old_tokenizers("0.15.0", exported, texts) == expected


@pytest.mark.parametrize(
    ("name", "compat", "wheel"),
    [
        ("SmolLM2-135M-Instruct", "0.13", "0.13.2"),
        ("bert-base-uncased", "0.13", "0.13.2"),
        ("t5-small", "0.13", "0.13.2"),
        ("t5-small", "0.13", "0.19.1"),
        ("llama2", "0.13.3", "0.13.3"),
        ("mistral-v1", "0.19", "0.19.1"),
    ],
)
def test_an_old_release_gives_the_same_ids(tmp_path, name, compat, wheel):
    assert brisktok.export(samples.load(name), tmp_path, compat=compat) == []
    path = tmp_path / "tokenizer.json"
    assert old_tokenizers(wheel, path, samples.texts()) == samples.expected(name)
    assert samples.ids(brisktok.load(path), samples.texts()) == samples.expected(name)


@pytest.mark.parametrize(
    ("slot", "component", "too_old", "first"),
    [
        ("normalizer", normalizers.Prepend("a"), "0.13.2", "0.13.3"),
        ("normalizer", normalizers.ByteLevel(), "0.19.1", "0.20.0"),
        ("decoder", decoders.Sequence([decoders.Fuse()]), "0.13.2", "0.13.3"),
        ("pre_tokenizer", pre_tokenizers.Metaspace("a", "first"), "0.13.3", "0.15.0"),
        ("pre_tokenizer", pre_tokenizers.Metaspace("a", split=False), "0.15.0", "0.19.1"),
        ("pre_tokenizer", pre_tokenizers.FixedLength(2), "0.20.0", "0.21.4"),
        (
            "model",
            models.BPE({"a": 0, "b": 1, "ab": 2}, [], ignore_merges=True),
            "0.15.0",
            "0.19.1",
        ),
        ("model", models.BPE({"a": 0, " ": 1, "a ": 2}, [("a", " ")]), "0.19.1", "0.20.0"),
        ("model", models.Unigram([("?", 0.0), ("<0x61>", 0.0)], 0, True), "0.13.3", "0.14.1"),
    ],
)
def test_what_a_release_lacks_is_refused(tmp_path, slot, component, too_old, first):
    tokenizer = brisktok.Tokenizer(models.BPE({"a": 0, "b": 1, "ab": 2}, [("a", "b")]))
    setattr(tokenizer, slot, component)
    path = tmp_path / "tokenizer.json"
    with pytest.raises(brisktok.LossyExportError, match=f"{slot}.*tokenizers {too_old} lacks it"):
        brisktok.export(tokenizer, path, compat=too_old)
    assert len(brisktok.export(tokenizer, path, compat=too_old, allow_lossy=True)) == 1
    assert isinstance(old_tokenizers(too_old, path, TEXTS), list)
    assert brisktok.export(tokenizer, path, compat=first) == []
    assert old_tokenizers(first, path, TEXTS) == samples.ids(tokenizer, TEXTS)


def test_a_nested_metaspace_that_never_prepends(tmp_path, marked):
    marked.normalizer = None
    never = pre_tokenizers.Metaspace(prepend_scheme="never")
    marked.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Digits(), never])
    marked.decoder = decoders.Sequence([decoders.Metaspace(prepend_scheme="never")])
    brisktok.export(marked, tmp_path, compat="0.13.3")
    for wheel in ("0.13.3", "0.20.0"):
        assert old_tokenizers(wheel, tmp_path / "tokenizer.json", TEXTS) == samples.ids(
            marked, TEXTS
        )


def test_a_sentencepiece_model_becomes_a_file_that_the_reference_reads(tmp_path):
    tokenizer = brisktok.load(data_file("tokenizers/llama2/tokenizer.model"))
    losses = brisktok.export(tokenizer, tmp_path, allow_lossy=True)
    assert samples.components(losses) == {"added_tokens", "decoder", "model.merges"}
    reference = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    texts = samples.texts()[:200]
    assert samples.ids(reference, texts) == samples.ids(tokenizer, texts)


@pytest.mark.parametrize("compat", ["0.12", "new", "0", "0.15.x"])
def test_a_wrong_release_is_refused(tmp_path, byte_level, compat):
    with pytest.raises(ValueError, match="not a release of tokenizers from 0.13"):
        brisktok.export(byte_level, tmp_path, compat=compat)


def test_a_file_for_one_release_suits_older_ones_where_that_is_free(tmp_path, marked):
    marked.normalizer = None
    marked.pre_tokenizer = pre_tokenizers.Metaspace()
    path = tmp_path / "tokenizer.json"
    brisktok.export(marked, path, compat="0.21")
    assert old_tokenizers("0.13.3", path, TEXTS) == samples.ids(marked, TEXTS)
    # An older release would ignore this setting, so it had better refuse the file.
    marked.pre_tokenizer = pre_tokenizers.Metaspace(split=False)
    brisktok.export(marked, path, compat="0.21")
    assert old_tokenizers("0.19.1", path, TEXTS) == samples.ids(marked, TEXTS)
    assert "PreTokenizer" in old_tokenizers("0.15.0", path, TEXTS)
