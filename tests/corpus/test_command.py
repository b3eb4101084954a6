"""`brisktok corpus` and `brisktok count` as a user runs them."""

import json
import os
import re
import shutil
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from brisktok.cli import main
from tests.corpus.helpers import TEXTS, command, documents, jsonl_bytes, write_jsonl


def invoke(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), **options)


def test_corpus_in_a_pipe_prints_only_a_summary(tok_file, ids_of, tmp_path):
    (tmp_path / "in.md").write_text("one\n\ntwo\nlines")
    options = ["--input-format=text", "--separator", r"\n\n", "--eos", "--special-tokens"]
    arguments = ["corpus", tok_file, tmp_path / "in.md", "--out", tmp_path / "out", *options]
    result = invoke(*arguments, "--threads=3")
    expected = [[0, *ids, 1] for ids in ids_of(["one", "two\nlines"])]
    assert documents(tmp_path / "out") == expected
    tokens = sum(map(len, expected))
    totals, end, lengths, density = result.stdout.splitlines()
    assert re.fullmatch(rf"1 shard in .*: 2 documents and {tokens} tokens .* MB/s", totals)
    assert end == "End token: </s>"
    assert lengths.endswith(f"longest {len(expected[1])}")
    assert density.endswith(f"{12 / tokens:.2f}")
    assert result.stderr == ""
    assert "all done by an earlier run" in invoke(*arguments).stdout
    assert json.loads(invoke(*arguments, "--json").stdout)["tokens"] == tokens


def test_special_tokens_in_the_text_are_reported(tok_file, ids_of, tmp_path):
    path = write_jsonl(tmp_path / "in.jsonl", ["a", "</s>", "<s></s>"])
    printed = invoke("corpus", tok_file, path, "--out", tmp_path / "a").stdout
    flag = re.search(r"2 documents held .* stayed plain text \((\S+)", printed)[1]
    invoke("corpus", tok_file, path, "--out", tmp_path / "b", flag)
    assert documents(tmp_path / "b") == [*ids_of(["a"]), [1], [0, 1]]
    assert "2 documents held" in invoke("count", tok_file, path).stderr


def test_what_was_left_out_is_reported(tok_file, tmp_path):
    folder = write_jsonl(tmp_path / "in" / "a.jsonl", ["a", None]).parent
    (folder / "notes.md").touch()
    stopped = invoke("corpus", tok_file, folder, "--out", tmp_path / "a")
    assert stopped.exit_code == 1
    assert 'a.jsonl, line 2: field "text" is null' in stopped.stderr
    for start in (["corpus", "--out", tmp_path / "b"], ["count"]):
        result = invoke(*start, tok_file, folder, "--on-error=skip")
        assert re.fullmatch("Skipped 1 bad record.*\nIgnored 1 file.*notes.md\n", result.stderr)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar(tok_file, jsonl, tmp_path):
    screen, terminal = os.openpty()
    subprocess.run(
        command("corpus", tok_file, jsonl, "-o", tmp_path / "o"), stderr=terminal, check=True
    )
    assert re.search(r"100%.* MB/s +0:00:00 left", os.read(screen, 1 << 16).decode())
    os.close(screen)
    os.close(terminal)


def test_count_takes_files_text_and_standard_input(tok_file, ids_of, jsonl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tokens = sum(map(len, ids_of(TEXTS)))

    def counted(*arguments, **options):
        return int(invoke("count", tok_file, *arguments, **options).stdout)

    assert counted("in.jsonl") == counted(".") == counted(f"{tmp_path}/*") == tokens
    assert counted("in.jsonl", "*.jsonl", "--eos") == tokens + len(TEXTS)
    (tmp_path / "notes.md").write_text("Hello world")
    assert counted("notes.md") == len(ids_of(["Hello world"])[0])
    for text in (
        "some text",
        "https://example.com/a",
        "this and/or that",
        "2*3",
        "1/2",
        "3.14",
        "Hi.",
        "",
    ):
        assert counted(text) == counted(input=text) == len(ids_of([text])[0]) + 1
    assert counted("--text", "in.jsonl", "--no-special-tokens") == len(ids_of(["in.jsonl"])[0])
    assert invoke("count", tok_file, "text", "--field=body").exit_code != 0


@pytest.mark.parametrize(
    "path",
    [
        "a.jsonl",
        "a/",
        "a/*",
        "*.py",
        "data/train",
        "READM.md",
        "./my data",
        "My Notes.txt",
        r"C:\a",
    ],
)
def test_count_refuses_a_mistyped_path(tok_file, tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    result = invoke("count", tok_file, path)
    assert result.exit_code == 1 and "--text" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow_with_the_input(tok_file, tmp_path):
    script = (
        "import sys, re, brisktok; brisktok.corpus.tokenize(*sys.argv[1:], threads=2)\n"
        r"print(re.search(r'VmHWM:\s*(\d+)', open('/proc/self/status').read())[1])"
    )
    part = jsonl_bytes(["the same few words again " * 40] * 1000)

    def peak(megabytes):
        with open(path := tmp_path / "in.jsonl", "wb") as file:
            file.writelines([part] * megabytes)
        out = tmp_path / str(megabytes)
        kilobytes = subprocess.check_output([sys.executable, "-c", script, tok_file, path, out])
        shutil.rmtree(out)
        path.unlink()
        return int(kilobytes) / 1000

    small, large = peak(30), peak(300)
    assert large < min(small + 60, 1000)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("store_schema", [False, True])
def test_memory_on_dictionary_encoded_parquet(tmp_path, store_schema):
    script = (
        "import sys, re, brisktok\n"
        "tok = brisktok.Tokenizer(brisktok.models.WordLevel({'?': 0}, '?'))\n"
        "assert brisktok.corpus.count(tok, sys.argv[1], threads=2).documents == 1000\n"
        r"print(re.search(r'VmHWM:\s*(\d+)', open('/proc/self/status').read())[1])"
    )
    column = pa.DictionaryArray.from_arrays([0, 1] * 500, ["a" * 400_000, "b" * 400_000])
    pq.write_table(pa.table({"text": column}), tmp_path / "a.parquet", store_schema=store_schema)
    kilobytes = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.parquet"])
    assert int(kilobytes) / 1000 < 300
