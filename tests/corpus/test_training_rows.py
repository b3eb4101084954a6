"""From shards to a training loop: lengths, slices, sources, splits and packed rows."""

import json
import pickle
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import brisktok
from brisktok.corpus import CorpusError, Shards, count, tokenize
from tests.corpus.helpers import TEXTS, documents, jsonl_bytes, segments, write_jsonl
from tests.support import corpus

pytestmark = pytest.mark.usefixtures("no_syncs")


@pytest.fixture(scope="module", params=["npy", "megatron", "parquet"])
def shards(request, tok, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    path = write_jsonl(folder / "in.jsonl", TEXTS)
    tokenize(tok, path, folder / "out", format=request.param, shard_tokens=4000, unit_bytes=20_000)
    return Shards(folder / "out")


def lists(shards):
    return [ids.tolist() for ids in shards]


def test_slices_behave_as_shards(shards, ids_of):
    lines = range(1, len(TEXTS) + 1)
    for chosen in (slice(None), slice(5, 90, 7), slice(None, None, -3), slice(9, 2)):
        part = pickle.loads(pickle.dumps(shards[chosen][1:]))
        assert lists(part) == ids_of(TEXTS[chosen][1:])
        assert part.lengths.tolist() == list(map(len, part))
        assert [part.source(i)[1] for i in range(len(part))] == list(lines[chosen][1:])


def test_sources_in_every_kind_of_input(tok, tmp_path, small_chunks):
    texts = [None if number % 9 == 4 else f"text {number}" for number in range(60)]
    (tmp_path / "a.jsonl").write_bytes(jsonl_bytes(texts).replace(b"\n", b"\n\n"))
    (tmp_path / "b.json").write_text(json.dumps([{"text": text} for text in texts], indent=1))
    pq.write_table(pa.table({"text": texts}), tmp_path / "c.parquet", row_group_size=7)
    for name in ("d.txt", "e.txt"):
        (tmp_path / name).write_text("whole\nfile")
    tokenize(tok, tmp_path, tmp_path / "out", on_error="skip", unit_bytes=900, shard_tokens=50)
    rows = [number + 1 for number, text in enumerate(texts) if text]
    expected = [("a.jsonl", 2 * row - 1) for row in rows]
    expected += [(name, row) for name in ("b.json", "c.parquet") for row in rows]
    expected += [("d.txt", 1), ("e.txt", 1)]
    shards = Shards(tmp_path / "out")
    found = list(map(shards.source, range(len(shards))))
    assert found == [((tmp_path / name).as_posix(), line) for name, line in expected]


def test_split(shards):
    def lines(part):
        return [part.source(i)[1] for i in range(len(part))]

    train, valid = shards.split(0.1, seed=3)
    assert len(valid) == round(len(shards) / 10)
    assert sorted(lines(train) + lines(valid)) == lines(shards)
    assert lines(valid) == sorted(lines(valid)) != lines(shards.split(0.1, seed=4)[1])
    assert lists(valid) == [shards[line - 1].tolist() for line in lines(valid)]
    assert train.lengths.tolist() == list(map(len, train))
    inner = train[2:].split(0.5)[0]
    assert lines(pickle.loads(pickle.dumps(inner))) == lines(inner)
    assert set(lines(inner)) < set(lines(train)[2:])
    assert [len(shards.split(fraction)[1]) for fraction in (0, 1e-9, 1)] == [0, 1, len(shards)]
    with pytest.raises(CorpusError, match="fraction is 5"):
        shards.split(5)


@pytest.mark.parametrize("length", [64, 700])
def test_documents_end_to_end(shards, length):
    rows = shards.packed(length, seed=1)
    assert len(rows) == shards.lengths.sum() // length
    stream = []
    for row in rows:
        assert {(each.dtype.name, each.shape) for each in row.values()} == {("int64", (length,))}
        expected = np.where(row["position_ids"] == 0, -100, row["input_ids"])
        assert row["labels"].tolist() == expected.tolist()
        stream += [part["input_ids"] for part in segments(row)]
    # Each document is a segment, or runs on from the end of a row.
    left = [ids for ids in lists(shards) if ids]
    begun = []
    for part in stream:
        begun += part
        if begun in left:
            left.remove(begun)
            begun = []
    assert sum(map(len, left)) - len(begun) == shards.lengths.sum() % length


@pytest.mark.parametrize("length", [64, 700])
def test_whole_documents(shards, length):
    train, _ = shards.split(0.2)
    rows = train.packed(length, whole_documents=True)
    found = []
    for row in rows:
        parts = segments(row)
        if len(parts) > 1 and set(parts[-1]["labels"]) == {-100} == {
            id - 100 for id in parts[-1]["input_ids"]
        }:
            parts.pop()
        assert all(part["labels"] == [-100, *part["input_ids"][1:]] for part in parts)
        found += [part["input_ids"] for part in parts]
    cut = [ids[at : at + length] for ids in lists(train) for at in range(0, len(ids), length)]
    assert sorted(found) == sorted(cut)


def test_a_seed_gives_the_same_rows_everywhere(tmp_path):
    tok = brisktok.Tokenizer(brisktok.models.WordLevel({str(n): n for n in range(9)}, "0"))
    tok.pre_tokenizer = brisktok.pre_tokenizers.Whitespace()
    texts = [f"{n} " * (n % 3 + 1) for n in range(1, 9)]
    tokenize(tok, write_jsonl(tmp_path / "in.jsonl", texts), tmp_path / "out")
    shards = Shards(tmp_path / "out")

    def rows(**options):
        packed = pickle.loads(pickle.dumps(shards.packed(5, **options)))
        return " ".join("".join(map(str, row["input_ids"])) for row in packed)

    assert rows() == "22237 76555 11448"
    assert rows(seed=1) == "11448 88222 37765"
    assert rows(whole_documents=True) == "88877 55511 22244 36000"
    assert lists(shards.split(0.25)[1]) == [[2, 2, 2], [3]]
    with pytest.raises(IndexError):
        shards.packed(5)[3]
    with pytest.raises(CorpusError, match="length is 0"):
        shards.packed(0)


@pytest.mark.parametrize("tokenizer_name", ["gpt2"], indirect=True)
def test_best_fit_leaves_little_room(ours, tmp_path):
    path = write_jsonl(tmp_path / "in.jsonl", corpus("cjk"))
    summary = tokenize(ours, path, tmp_path / "out")
    rows = Shards(tmp_path / "out").packed(2048, whole_documents=True)
    assert summary.tokens / (2048 * len(rows)) > 0.995


def test_the_summary_has_the_figures(tok, jsonl, tmp_path, small_chunks):
    summary = tokenize(tok, jsonl, tmp_path / "out", shard_tokens=3000, unit_bytes=20_000)
    lengths = list(map(len, documents(tmp_path / "out")))
    for totals in (summary, count(tok, jsonl)):
        expected = np.percentile(lengths, list(totals.percentiles), method="inverted_cdf")
        assert list(totals.percentiles.values()) == expected.tolist()
        assert totals.bytes_per_token == len("".join(TEXTS).encode()) / sum(lengths)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")
@pytest.mark.parametrize("format", ["npy", "megatron", "parquet"])
def test_documents_of_many_shards_take_no_descriptors(tok, tmp_path, format):
    import resource

    path = write_jsonl(tmp_path / "a.jsonl", ["one two three"] * 150)
    tokenize(tok, path, tmp_path / "out", format=format, shard_tokens=1)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, limits[1]))
    try:
        held = list(Shards(tmp_path / "out"))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert len(held) == 150 and held[0].tolist() == held[-1].tolist()
