"""After a bad record, either remedy keeps the finished work. One job at a time has a folder."""

import multiprocessing
import os
import random
import sys
import uuid

import pytest

from brisktok.corpus import CorpusError, Shards, count, tokenize
from tests.corpus.helpers import contents, documents, write_jsonl
from tests.support import seeds

pytestmark = pytest.mark.usefixtures("small_chunks", "no_syncs")


def inodes(out):
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in out.glob("0*")}


@pytest.mark.parametrize("remedy", ["skip", "repair"])
@pytest.mark.parametrize("unit_bytes", [1 << 20, 3000])
def test_finished_work_is_kept(tok, ids_of, tmp_path, remedy, unit_bytes):
    texts = [f"text {number}" for number in range(200)]
    inputs = [write_jsonl(tmp_path / "a.jsonl", texts), tmp_path / "b.jsonl"]
    write_jsonl(inputs[1], [*texts, None, "last"])
    job = {"out": tmp_path / "out", "shard_tokens": 200, "unit_bytes": unit_bytes, "threads": 1}
    with pytest.raises(CorpusError, match="b.jsonl, line 201: .*Repair the file, or .* skip"):
        tokenize(tok, inputs, **job)
    made = inodes(tmp_path / "out")
    if remedy == "repair":
        write_jsonl(inputs[1], [*texts, "last"])
    summary = tokenize(tok, inputs, **job, on_error="skip" if remedy == "skip" else "stop")
    assert documents(tmp_path / "out") == ids_of([*texts, *texts, "last"])
    assert made.items() <= inodes(tmp_path / "out").items()
    assert summary.resumed > 0.75 * summary.bytes


@pytest.mark.parametrize("seed", seeds(12))
def test_any_repair_gives_the_repaired_documents(tok, ids_of, tmp_path, seed):
    rng = random.Random(seed)
    files = [[f"w{rng.randrange(3)}" for _ in range(rng.randrange(1, 90))] for _ in range(4)]
    rng.choice(files[1:]).append(None)
    paths = [write_jsonl(tmp_path / f"{n}.jsonl", texts) for n, texts in enumerate(files)]
    job = {"out": tmp_path / "out", "shard_tokens": 70, "unit_bytes": rng.choice([900, 9000])}
    with pytest.raises(CorpusError, match="is null"):
        tokenize(tok, paths, **job)
    for path, texts in zip(paths, files, strict=True):
        if None in texts or rng.random() < 0.5:
            texts[:] = filter(None, texts)
            start = rng.choice([len(texts), rng.randrange(len(texts))])
            texts[start : start + rng.choice([0, 1, 99])] = ["new"] * rng.choice([0, 1, 40])
            os.utime(write_jsonl(path, texts), (1, 1))
    tokenize(tok, paths, **job)
    shards = Shards(tmp_path / "out")
    assert documents(tmp_path / "out") == ids_of(sum(files, []))
    assert list(map(shards.source, range(len(shards)))) == [
        (path.as_posix(), line + 1)
        for path, texts in zip(paths, files, strict=True)
        for line in range(len(texts))
    ]
    assert len(contents(tmp_path / "out")) == 3 * len(shards.manifest["shards"]) + 1


def test_a_job_that_skips_every_record_fails(tok, ids_of, tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", ["one", "two"])
    message = 'every record is bad, 2 in all.* line 1: field "body" is missing'
    with pytest.raises(CorpusError, match=message):
        count(tok, path, field="body", on_error="skip")
    with pytest.raises(CorpusError, match=message):
        tokenize(tok, path, tmp_path / "out", field="body", on_error="skip")
    assert not (tmp_path / "out" / "manifest.json").exists()
    tokenize(tok, path, tmp_path / "out")
    assert documents(tmp_path / "out") == ids_of(["one", "two"])


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_running_job_has_its_folder_to_itself(tok, jsonl, tmp_path, is_remote):
    out = f"memory://{uuid.uuid4().hex}" if is_remote else tmp_path / "out"
    refusals = []

    def start_another(_):
        if not refusals:
            with pytest.raises(CorpusError, match="another job is writing") as refusal:
                tokenize(tok, jsonl, out)
            refusals.append(refusal)

    first = tokenize(tok, jsonl, out, progress=start_another)
    assert refusals
    assert tokenize(tok, jsonl, out).resumed == first.bytes


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_of_two_jobs_that_start_together_one_runs(tok, tmp_path):
    fork = multiprocessing.get_context("fork")
    inputs = [write_jsonl(tmp_path / f"{word}.jsonl", [word] * 50) for word in ("cat", "dog")]
    count(tok, inputs)

    def job(path, out, barrier):
        barrier.wait()
        try:
            tokenize(tok, path, out)
        except CorpusError:
            os._exit(3)

    for attempt in range(10):
        shared = (tmp_path / str(attempt), fork.Barrier(2))
        jobs = [fork.Process(target=job, args=(path, *shared)) for path in inputs]
        for step in (fork.Process.start, fork.Process.join):
            list(map(step, jobs))
        assert sorted(each.exitcode for each in jobs) == [0, 3]
        Shards(shared[0]).verify()
