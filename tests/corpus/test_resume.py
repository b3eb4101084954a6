"""However a job is stopped, running it again ends with the same bytes."""

import contextlib
import gzip
import json
import os
import signal
import subprocess
import sys
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import brisktok
from brisktok.corpus import CorpusError, Shards, tokenize
from tests.corpus.helpers import TEXTS, command, contents, jsonl_bytes, run, stop_at, write_jsonl

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def shard_files(out):
    return {path.name: path.read_bytes() for path in out.glob("0*")}


@pytest.fixture
def mixed(tmp_path):
    """Every kind of input, each with bad records."""
    texts = [None if i % 7 == 3 else text for i, text in enumerate(TEXTS[:40])]
    folder = write_jsonl(tmp_path / "in" / "a.jsonl", texts).parent
    (folder / "b.jsonl.gz").write_bytes(gzip.compress(jsonl_bytes(texts)))
    pq.write_table(pa.table({"text": texts}), folder / "c.parquet", row_group_size=15)
    (folder / "c2.json").write_text(json.dumps([{"text": text} for text in texts[:25]]))
    rows = (f"{i},{'cut,here' if i % 7 == 3 else 'a cell ' * i}\n" for i in range(25))
    (table := tmp_path / "table.csv").write_text("n,text\n" + "".join(rows))
    for i, text in enumerate(texts):
        (folder / f"d{i:02}.txt").write_bytes(b"\xff" if text is None else text.encode())
    return [folder, table]


@pytest.mark.parametrize(
    "options",
    [{}, {"format": "megatron", "separator": " "}, {"format": "parquet", "unit_bytes": 3000}],
)
def test_stopped_at_any_step(tok, mixed, tmp_path, small_chunks, no_syncs, monkeypatch, options):
    options = {"shard_tokens": 1200, "on_error": "skip", "threads": 1, **options}
    replace, renames = os.replace, []
    monkeypatch.setattr(os, "replace", lambda *paths: (renames.append(paths), replace(*paths)))
    tokenize(tok, mixed, tmp_path / "whole", **options)
    expected = contents(tmp_path / "whole")
    # What a run leaves behind changes only when it renames a file.
    for step in range(1, len(renames) + 1):
        out, check = tmp_path / str(step), stop_at(step)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(os, "replace", lambda *paths, check=check: (check(0), replace(*paths)))
            tokenize(tok, mixed, out, **options)
        assert shard_files(out).items() <= expected.items()
        tokenize(tok, mixed, out, **options)
        assert contents(out) == expected


def test_finished_shards_are_not_made_again(tok, jsonl, tmp_path, small_chunks):
    out, seen = tmp_path / "out", []
    with pytest.raises(KeyboardInterrupt):
        tokenize(tok, jsonl, out, shard_tokens=1000, progress=stop_at(20))
    with pytest.raises(CorpusError, match="run its job again"):
        Shards(out)
    made = {path: path.stat().st_ino for path in out.glob("0*")}
    summary = tokenize(tok, jsonl, out, shard_tokens=1000, progress=seen.append)
    assert len(made) > 4
    assert made == {path: path.stat().st_ino for path in made}
    assert 0 < summary.resumed == seen[0].done < seen[-1].done == seen[-1].total == summary.bytes


@pytest.mark.parametrize("finished", [False, True])
def test_a_lost_shard_is_made_again(tok, jsonl, tmp_path, small_chunks, finished):
    tokenize(tok, jsonl, tmp_path / "whole", shard_tokens=1000)
    with contextlib.suppress(KeyboardInterrupt):
        progress = None if finished else stop_at(20)
        tokenize(tok, jsonl, tmp_path / "out", shard_tokens=1000, progress=progress)
    (tmp_path / "out" / "0000000-00001.ids.npy").unlink()
    tokenize(tok, jsonl, tmp_path / "out", shard_tokens=1000)
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


@posix_only
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL", "full disk"])
def test_the_command_resumes(tok, tok_file, tmp_path, how):
    import resource

    path, out = write_jsonl(tmp_path / "in.jsonl", TEXTS * 40 + ["x y " * 20_000]), tmp_path / "out"
    tokenize(tok, path, tmp_path / "whole", shard_tokens=4000, unit_bytes=500_000)
    arguments = ["corpus", tok_file, path, "--out", out, "--shard-tokens=4k", "--unit-bytes=0.5M"]
    if how == "full disk":
        limit = (resource.RLIMIT_FSIZE, (60_000, 60_000))
        stopped = run(*arguments, preexec_fn=lambda: resource.setrlimit(*limit))
        assert stopped.returncode == 1
        assert "File too large" in stopped.stderr and "Traceback" not in stopped.stderr
    else:
        default = (signal.SIGINT, signal.SIG_DFL)
        with subprocess.Popen(
            command(*arguments), preexec_fn=lambda: signal.signal(*default)
        ) as job:
            while job.poll() is None and len(list(out.glob("0*"))) < 6:
                time.sleep(0.001)
            job.send_signal(getattr(signal, how))
        assert job.returncode != 0
    assert not (out / "manifest.json").exists()
    assert {}.items() < shard_files(out).items() <= contents(tmp_path / "whole").items()
    assert run(*arguments).returncode == 0
    assert contents(out) == contents(tmp_path / "whole")


@pytest.mark.parametrize("finished", [False, True])
def test_changes_are_refused(tok, jsonl, tmp_path, small_chunks, finished):
    out, other = tmp_path / "out", write_jsonl(tmp_path / "other.jsonl", ["a"])
    with contextlib.suppress(KeyboardInterrupt):
        progress = None if finished else stop_at(20)
        tokenize(tok, [jsonl, other], out, shard_tokens=1000, progress=progress)
    before = contents(out)

    def refused(message, tokenizer=tok, inputs=(jsonl, other), **options):
        with pytest.raises(CorpusError, match=f"holds another job: .*{message}"):
            tokenize(tokenizer, inputs, out, **{"shard_tokens": 1000, **options})
        assert contents(out) == before

    refused("eos_id was None and is now 1", eos=True)
    refused("shard_tokens was 1000 and is now 999", shard_tokens=999)
    refused("other.jsonl is gone", inputs=[jsonl])
    refused("new.jsonl is new", inputs=[jsonl, other, write_jsonl(tmp_path / "new.jsonl", [])])
    refused("another order", inputs=[other, jsonl])
    edited = brisktok.Tokenizer.from_str(tok.to_str())
    edited.add_tokens(["new"])
    refused("tokenizer", edited)
    os.utime(write_jsonl(other, ["b"]), (1, 1))
    refused("other.jsonl has changed")


def test_an_input_that_changes_during_the_job_is_noticed(tok, jsonl, tmp_path):
    with pytest.raises(CorpusError, match="in.jsonl changed while the job ran"):
        tokenize(tok, jsonl, tmp_path / "out", progress=lambda _: write_jsonl(jsonl, ["a"]))


@pytest.mark.parametrize("name", ["manifest.json", "0000003-00000.bin"])
def test_files_of_unknown_origin_are_left_alone(tok, jsonl, tmp_path, name):
    (out := tmp_path / "out").mkdir()
    (out / name).write_text("{}")
    with pytest.raises(CorpusError, match=name):
        tokenize(tok, jsonl, out)
    assert contents(out) == {name: b"{}"}
