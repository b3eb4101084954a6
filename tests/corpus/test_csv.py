"""CSV and TSV, as spreadsheets save them."""

import csv
import gzip
import io

import pytest

from brisktok.corpus import CorpusError, Shards, count, tokenize
from tests.corpus.helpers import TEXTS, documents, skipped, write_jsonl

pytestmark = pytest.mark.usefixtures("small_chunks")

CELLS = ["plain", "a, b; c\td", 'say "hi"', "two\n\nlines", "", " é中 ", "x" * 200_000]


def saved(rows, **dialect):
    csv.writer(file := io.StringIO(), **{"lineterminator": "\n", **dialect}).writerows(rows)
    return file.getvalue()


ROWS = [["id", "text", "note"], *([number, cell, "-"] for number, cell in enumerate(CELLS))]
SAVED_AS = {
    "plain.csv": saved(ROWS),
    "bom and crlf.CSV": "\ufeff" + saved(ROWS).replace("\n", "\r\n"),
    "old mac.csv": saved(ROWS, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "semicolons.csv": "sep=;\n" + saved(ROWS, delimiter=";") + ";;\n\n",
    "tabs.tsv": saved(ROWS, delimiter="\t").rstrip("\n"),
    "header.Csv.gz": saved([["ID", " Text", "Note; or, so"], *ROWS[1:]]),
    "spaces.csv": saved(ROWS, delimiter="|", quoting=csv.QUOTE_ALL).replace("|", ", "),
    "one column.csv": saved([["text"], *([cell] for cell in CELLS)], delimiter=";"),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_how_it_was_saved_changes_nothing(tok, ids_of, tmp_path, name):
    data = SAVED_AS[name].encode()
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    tokenize(tok, tmp_path / name, tmp_path / "out")
    assert documents(tmp_path / "out") == ids_of(CELLS)
    assert csv.field_size_limit() < len(CELLS[-1])


def test_hard_text(tok, ids_of, tmp_path):
    texts = [text.replace("\r", "").replace("\0", "").lstrip("\ufeff") for text in TEXTS]
    (tmp_path / "a.csv").write_bytes(saved([["n", "text"], *enumerate(texts)]).encode())
    tokenize(tok, tmp_path / "a.csv", tmp_path / "out", unit_bytes=1000, shard_tokens=2000)
    assert documents(tmp_path / "out") == ids_of(texts)


def test_bad_rows(tok, ids_of, tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(b'n,text\n1,"a\nb"\n2,cut, here\n3\n4,"a" b\n5,caf\xe9\n\n6,end\n')
    tokenize(tok, path, tmp_path / "out", on_error="skip")
    assert documents(tmp_path / "out") == ids_of(["a\nb", "end"])
    assert [Shards(tmp_path / "out").source(i)[1] for i in (0, 1)] == [2, 9]
    reasons = {4: "3 cells", 5: "ends before", 6: "broken quotes", 7: "invalid UTF-8"}
    assert [bad["line"] for bad in skipped(tmp_path / "out")] == list(reasons)
    assert all(reasons[bad["line"]] in bad["reason"] for bad in skipped(tmp_path / "out"))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'n,text\n1,"open\n2,b\n', "line 2: broken quotes"),
        (b"id;body\n1;a\n", r"no column 'text'.*\['id', 'body'\]"),
        (b"text,text\na,b\n", "2 columns are named"),
        ("text\na".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_bad_file_is_never_skipped(tok, tmp_path, data, message):
    (tmp_path / "a.csv").write_bytes(data)
    with pytest.raises(CorpusError, match=f"a.csv: .*{message}"):
        count(tok, tmp_path / "a.csv", on_error="skip")


def test_beside_other_inputs_it_is_left_out_and_named(tok, tmp_path):
    (table := tmp_path / "metadata.csv").write_text("text\na\nb\n")
    assert count(tok, tmp_path).documents == 2
    write_jsonl(tmp_path / "deep" / "a.jsonl", ["a"])
    with pytest.warns(UserWarning, match="metadata.csv"):
        summary = count(tok, tmp_path)
    assert (summary.documents, summary.ignored) == (1, (table.as_posix(),))
    summary = count(tok, [tmp_path, table])
    assert (summary.documents, summary.ignored) == (3, ())
