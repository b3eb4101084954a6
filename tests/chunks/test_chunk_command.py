"""`brisktok chunk` as a user runs it."""

import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
from click.testing import CliRunner

import brisktok
from brisktok.cli import main
from tests.support import tokenizer_path

TEXTS = ['The tide turns at noon. The café\u2028opens at one, "if" it doesn\'t rain.', " ", "中文"]


def run(*arguments):
    return CliRunner().invoke(main, ["chunk", *map(str, [tokenizer_path("gpt2"), *arguments])])


def records(result):
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_each_line_says_where_its_chunk_is_from(tmp_path):
    lines = "".join(json.dumps({"body": text}) + "\n" for text in TEXTS)
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    pq.write_table(pa.table({"body": TEXTS}), tmp_path / "b.parquet")
    tok = brisktok.load(tokenizer_path("gpt2"))
    expected = [
        {
            "source": (tmp_path / name).as_posix(),
            "line": line,
            "span": span,
            "count": tok.count(text[slice(*span)]),
            "text": text[slice(*span)],
        }
        for name in ["a.jsonl.gz", "b.parquet"]
        for line, text in enumerate(TEXTS, 1)
        for span in tok.chunk([text], 12, 3).spans.tolist()
    ]
    assert records(run(tmp_path, "--max-tokens=12", "--overlap=3", "--field=body")) == expected


def test_markdown_files_in_a_folder(tmp_path):
    (tmp_path / "a.md").write_text("# One\n\nSome text.\n\n# Two\n\nMore.\n\nAnd more.\n")
    (tmp_path / "logo.png").write_bytes(b"\x89PNG\0")
    found = records(run(tmp_path, "--max-tokens=16", "--markdown"))
    assert [record["text"][:5] for record in found] == ["# One", "# Two"]


def test_faults_name_their_place(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"text": "a"}\n{}\n{"text": "𠀀"}\n', "utf-8")
    assert "overlap is 9" in run(path, "--max-tokens=9", "--overlap=9").stderr
    assert "a.jsonl, line 2: " in run(path, "--max-tokens=9").stderr
    skipping = run(path, "--max-tokens=9", "--on-error=skip")
    assert [record["line"] for record in records(skipping)] == [1, 3]
    assert '"line": 2' in skipping.stderr
    too_small = run(path, "--max-tokens=2", "--on-error=skip")
    assert too_small.exit_code == 1
    assert "a.jsonl, line 3: max_tokens is 2" in too_small.stderr
