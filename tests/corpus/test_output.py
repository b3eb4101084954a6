"""The shard formats, the manifest and the reader."""

import hashlib
import importlib.util
import json
import pickle
import sys
from unittest import mock

import numpy as np
import pyarrow.parquet as pq
import pytest
import xxhash

import brisktok
from brisktok.corpus import CorpusError, Shards, _chunks, _formats, tokenize
from tests.corpus.helpers import TEXTS, contents, documents, write_jsonl
from tests.support import environment

FORMATS = pytest.mark.parametrize("format", ["npy", "megatron", "parquet"])


def word_tokenizer(largest_id):
    return brisktok.Tokenizer(brisktok.models.WordLevel({"a": 0, "z": largest_id}, "a"))


def test_npy_shards_are_what_encode_flat_gives(tok, jsonl, tmp_path):
    tokenize(tok, jsonl, tmp_path / "out")
    flat = tok.encode_flat(TEXTS, add_special_tokens=False, split_special_tokens=True)
    for name, array in [("ids", flat.ids.astype(np.uint16)), ("starts", flat.starts)]:
        np.save(tmp_path / "expected.npy", array)
        written = tmp_path / "out" / f"0000000-00000.{name}.npy"
        assert written.read_bytes() == (tmp_path / "expected.npy").read_bytes()


def test_parquet_shards_are_a_dataset(tok, ids_of, jsonl, tmp_path, monkeypatch):
    monkeypatch.setattr(_formats, "PARQUET_GROUP_TOKENS", 500)
    tokenize(tok, jsonl, tmp_path / "out", format="parquet", shard_tokens=3000)
    paths = sorted((tmp_path / "out").glob("*.parquet"))
    assert pq.ParquetFile(paths[0]).num_row_groups > 1
    assert pq.read_table(paths)["input_ids"].to_pylist() == ids_of(TEXTS)
    assert documents(tmp_path / "out") == ids_of(TEXTS)


@pytest.fixture(scope="module")
def megatron():
    """Megatron's own reader and writer. They need torch only for a base class."""
    root = environment("megatron-core==0.16.1", dependencies=False).root
    path = next(root.glob("**/megatron/core/datasets/indexed_dataset.py"))
    torch = mock.Mock()
    torch.utils.data.Dataset = object
    storage, msc = mock.Mock(), mock.Mock()
    storage.is_object_storage_path.return_value = False
    msc.MultiStorageClientFeature.is_enabled.return_value = False
    stand_ins = {
        "torch": torch,
        "megatron.core.datasets.object_storage_utils": storage,
        "megatron.core.msc_utils": msc,
        "megatron.core.utils": mock.Mock(),
    }
    spec = importlib.util.spec_from_file_location("indexed_dataset", path)
    module = importlib.util.module_from_spec(spec)
    torch.Tensor = storage.S3Config = storage.ObjectStorageConfig = object
    with mock.patch.dict(sys.modules, stand_ins):
        spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize("dtype", [np.uint16, np.int32])
def test_megatron_reads_our_shards_and_writes_the_same(megatron, tok, ids_of, tmp_path, dtype):
    texts, expected = TEXTS, ids_of(TEXTS)
    if dtype is np.int32:
        tok, texts, expected = word_tokenizer(70_000), ["z", "", "a"], [[70_000], [], [0]]
    tokenize(tok, write_jsonl(tmp_path / "in.jsonl", texts), tmp_path / "out", format="megatron")
    stem = tmp_path / "out" / "0000000-00000"
    dataset = megatron.IndexedDataset(str(stem))
    assert [dataset[i].tolist() for i in range(len(dataset))] == expected

    builder = megatron.IndexedDatasetBuilder(str(tmp_path / "theirs.bin"), dtype)
    for ids in expected:
        builder.add_document(ids, [len(ids)])
    builder.finalize(str(tmp_path / "theirs.idx"))
    for suffix in (".bin", ".idx"):
        assert stem.with_suffix(suffix).read_bytes() == (tmp_path / f"theirs{suffix}").read_bytes()


@FORMATS
@pytest.mark.parametrize("largest", [65_535, 65_536, 2**32 - 2])
def test_ids_are_as_narrow_as_the_largest_allows(tmp_path, format, largest):
    path, out = write_jsonl(tmp_path / "in.jsonl", ["z", "a"]), tmp_path / "out"
    if format == "megatron" and largest >= 2**31:
        with pytest.raises(CorpusError, match="int32"):
            tokenize(word_tokenizer(largest), path, out, format=format)
        return
    tokenize(word_tokenizer(largest), path, out, format=format, eos="z")
    assert documents(out) == [[largest, largest], [0, largest]]
    wide = "int32" if format == "megatron" else "uint32"
    assert Shards(out)[0].dtype == ("uint16" if largest < 65_536 else wide)


def test_a_template_id_outside_the_vocabulary_is_not_cut_short(tmp_path):
    tok = word_tokenizer(1)
    tok.post_processor = brisktok.processors.TemplateProcessing("x $A", None, [("x", 99_999)])
    tokenize(tok, write_jsonl(tmp_path / "a.jsonl", ["z"]), tmp_path / "o", add_special_tokens=True)
    assert documents(tmp_path / "o") == [[99_999, 1]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"eos": True}, "no end token.*--eos-token"),
        ({"eos": "<end>"}, "'<end>' is not in"),
        ({"format": "csv"}, "format is 'csv'"),
        ({"shard_tokens": 0}, "shard_tokens is 0"),
        ({"separator": ""}, "separator is empty"),
        ({"separator": "x", "document_per": "line"}, "not both"),
        ({"threads": -1}, "threads is -1"),
    ],
)
def test_wrong_options_leave_nothing_behind(jsonl, tmp_path, options, message):
    with pytest.raises(CorpusError, match=message):
        tokenize(word_tokenizer(1), jsonl, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_model_that_samples_is_refused(jsonl, tmp_path):
    models = {
        "dropout": brisktok.models.BPE({"a": 0, "aa": 1}, [("a", "a")], dropout=0.5),
        "alpha": brisktok.models.Unigram([("a", -1.0), ("aa", -2.0)], 0, alpha=0.5),
    }
    for option, model in models.items():
        with pytest.raises(CorpusError, match=f"set the model's {option} to None"):
            tokenize(brisktok.Tokenizer(model), jsonl, tmp_path / "out")


@pytest.mark.parametrize("limit", [1, 60, 2000])
def test_shards_are_filled_up_to_the_bound(tok, ids_of, tmp_path, small_chunks, limit):
    texts = ["", *TEXTS[-40:]]
    tokenize(tok, write_jsonl(tmp_path / "a.jsonl", texts), tmp_path / "out", shard_tokens=limit)
    expected = [[]]
    for length in map(len, ids_of(texts)):
        if length and 0 < sum(expected[-1]) > limit - length:
            expected.append([])
        expected[-1].append(length)
    paths = sorted((tmp_path / "out").glob("*.starts.npy"))
    assert [np.diff(np.load(path)).tolist() for path in paths] == expected


@FORMATS
def test_threads_and_chunk_size_change_no_byte(tok, tmp_path, monkeypatch, format):
    monkeypatch.setattr(_formats, "PARQUET_GROUP_TOKENS", 9000)
    path = write_jsonl(tmp_path / "in.jsonl", TEXTS * 6)
    options = {"format": format, "shard_tokens": 20_000, "unit_bytes": 100_000, "eos": True}
    for threads, chunk_bytes in [(1, 1 << 22), (2, 70_000), (7, 3000)]:
        monkeypatch.setattr(_chunks, "_chunk_bytes", lambda size=chunk_bytes: size)
        tokenize(tok, path, tmp_path / str(threads), threads=threads, **options)
    assert contents(tmp_path / "1") == contents(tmp_path / "2") == contents(tmp_path / "7")


@FORMATS
@pytest.mark.parametrize("texts", [[], ["", ""]])
def test_no_tokens_at_all(tok, tmp_path, format, texts):
    tokenize(tok, write_jsonl(tmp_path / "in.jsonl", texts), tmp_path / "out", format=format)
    assert documents(tmp_path / "out") == [[] for _ in texts]


def test_manifest(tok, ids_of, jsonl, tmp_path):
    tokenize(tok, jsonl, out := tmp_path / "out", shard_tokens=5000)
    manifest = json.loads((out / "manifest.json").read_text())
    bare = pickle.loads(pickle.dumps(tok))
    bare.no_truncation()
    bare.no_padding()
    assert manifest["tokenizer"]["sha256"] == hashlib.sha256(bare.to_str().encode()).hexdigest()
    assert (manifest["version"], manifest["options"]["shard_tokens"]) == (2, 5000)
    assert [(each["path"], each["bytes"]) for each in manifest["inputs"]] == [
        (jsonl.as_posix(), jsonl.stat().st_size)
    ]
    assert manifest["tokens"] == sum(map(len, ids_of(TEXTS)))
    files = [file for shard in manifest["shards"] for file in shard["files"]]
    assert [file["name"] for file in files] + ["manifest.json"] == sorted(contents(out))
    for file in files:
        assert file["xxh128"] == xxhash.xxh128_hexdigest((out / file["name"]).read_bytes())


@FORMATS
def test_reader(tok, ids_of, jsonl, tmp_path, format):
    tokenize(tok, jsonl, out := tmp_path / "out", format=format, shard_tokens=2000)
    shards, expected = pickle.loads(pickle.dumps(Shards(out))), ids_of(TEXTS)
    assert len(shards) == len(expected)
    for index in (77, 0, -2, np.int64(140), -len(expected)):
        assert shards[index].tolist() == expected[index]
    assert not shards[0].flags.writeable
    with pytest.raises(IndexError):
        shards[len(expected)]
    shards.verify()
    del shards

    first = min(out.iterdir())
    first.write_bytes(first.read_bytes()[::-1])
    with pytest.raises(CorpusError, match=f"{first.name} is damaged"):
        Shards(out).verify()
    first.write_bytes(first.read_bytes()[1:])
    with pytest.raises(CorpusError, match=f"{first.name} is missing, or is not"):
        Shards(out)[0]


def test_a_later_version_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format": "brisktok-corpus", "version": 3}')
    with pytest.raises(CorpusError, match="version 3: upgrade"):
        Shards(tmp_path)
