"""Every kind of input gives the reference's ids, and every bad record is accounted for."""

import bz2
import functools
import gzip
import http.server
import json
import lzma
import shutil
import sys
import threading
import uuid

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tokenizers
from pyarrow import feather

import brisktok
from brisktok.corpus import CorpusError, Shards, count, tokenize
from tests.corpus.helpers import TEXTS, contents, documents, jsonl_bytes, skipped, write_jsonl
from tests.support import corpus_sample, text_cases

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

pytestmark = pytest.mark.usefixtures("small_chunks")

COMPRESS = {"": bytes, ".gz": gzip.compress, ".zst": zstd.compress, ".xz": lzma.compress}
COMPRESS[".bz2"] = bz2.compress
WHOLE_OR_SPLIT = pytest.mark.parametrize("unit_bytes", [1 << 20, 1500], ids=["whole", "split"])


def write_table(path, column):
    table = pa.table({"id": range(len(column)), "body": column})
    if path.suffix == ".parquet":
        pq.write_table(table, path, row_group_size=25)
    else:
        new = pa.ipc.new_stream if "stream" in path.name else pa.ipc.new_file
        with new(path, table.schema) as writer:
            writer.write_table(table, 25)
    return path


@pytest.mark.parametrize("tokenizer_name", ["gpt2", "qwen3", "llama2"], indirect=True)
def test_real_tokenizers(ours, reference, tmp_path):
    texts = [case["text"] for case in text_cases()] + corpus_sample("multilingual", 20)
    path = write_jsonl(tmp_path / "in.jsonl", texts)
    tokenize(ours, path, tmp_path / "out", split_special_tokens=False)
    expected = reference.encode_batch(texts, add_special_tokens=False)
    assert documents(tmp_path / "out") == [encoding.ids for encoding in expected]


@WHOLE_OR_SPLIT
@pytest.mark.parametrize("suffix", COMPRESS)
def test_json_lines(tok, ids_of, tmp_path, suffix, unit_bytes):
    data = jsonl_bytes(TEXTS)
    # Parallel compressors write several members.
    (path := tmp_path / f"in.jsonl{suffix}").write_bytes(
        COMPRESS[suffix](data[:999]) + COMPRESS[suffix](data[999:])
    )
    summary = tokenize(tok, path, tmp_path / "out", unit_bytes=unit_bytes)
    assert documents(tmp_path / "out") == ids_of(TEXTS)
    assert (summary.shards > 1) == (unit_bytes == 1500 and not suffix)


def test_zstd_with_a_long_window(tok, tmp_path):
    window = {zstd.CompressionParameter.window_log: 31}
    with zstd.open(tmp_path / "posts.jsonl.zst", "wb", options=window) as file:
        file.writelines([b'{"text": "One."}\n', b'{"text": "Two."}\n'])
    assert count(tok, tmp_path / "posts.jsonl.zst").documents == 2


RECORDS = [{"n": [float("nan"), "]}"], "text": text} for text in TEXTS]
JSON_FILES = {
    "one line.json": json.dumps(RECORDS),
    "indented.json": "\ufeff\n" + json.dumps(RECORDS, indent=1).replace("\n", "\r\n"),
    "a line each.jsonl.gz": "[" + ",\n".join(map(json.dumps, RECORDS)) + "]\n",
    "no array.json": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
}


@WHOLE_OR_SPLIT
@pytest.mark.parametrize("name", JSON_FILES)
def test_json_arrays(tok, ids_of, tmp_path, name, unit_bytes):
    data = JSON_FILES[name].encode()
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    (tmp_path / "empty.json").write_text("[ ]\n")
    tokenize(tok, tmp_path, tmp_path / "out", unit_bytes=unit_bytes)
    assert documents(tmp_path / "out") == ids_of(TEXTS)


@pytest.mark.parametrize("first", [b"[INFO] begun", b"{", b'[{"text": "a"}]'])
def test_a_bad_first_line_makes_no_array(tok, tmp_path, first):
    (tmp_path / "a.jsonl").write_bytes(first + b"\n" + jsonl_bytes(["b"]))
    summary = count(tok, tmp_path / "a.jsonl", on_error="skip")
    assert (summary.documents, summary.skipped) == (1, 1)


def test_a_bad_element_is_a_bad_record(tok, ids_of, tmp_path):
    (tmp_path / "a.json").write_text('[{"text": "a"}, null, {"text": "b",}, {"text": "c"}, 7]')
    tokenize(tok, tmp_path / "a.json", tmp_path / "out", on_error="skip")
    assert documents(tmp_path / "out") == ids_of(["a", "c"])
    assert [record["row"] for record in skipped(tmp_path / "out")] == [2, 3, 5]


@pytest.mark.parametrize("name", ["in.jsonl", "in.parquet", "in.arrow"])
@pytest.mark.parametrize("very_name", [False, True])
def test_nested_fields(tok, ids_of, tmp_path, name, very_name):
    rows = [{"page": {"id": 1, "body": "inner"}}, {"page": None}, {"page": {"body": "last"}}]
    rows = [{"page.body": "outer", **row} for row in rows] if very_name else rows
    path = tmp_path / name
    if name == "in.jsonl":
        path.write_text("\n".join(map(json.dumps, rows)))
    else:
        write = pq.write_table if name == "in.parquet" else feather.write_feather
        write(pa.Table.from_pylist(rows), path)
    tokenize(tok, path, tmp_path / "out", field="page.body", on_error="skip")
    assert documents(tmp_path / "out") == ids_of(["outer"] * 3 if very_name else ["inner", "last"])


def test_a_split_at_any_byte_loses_and_repeats_nothing(tok, ids_of, tmp_path):
    (path := tmp_path / "in.txt").write_bytes("\ufeffé one\r\n\r\ntwo\nthree".encode())
    for size in (1, 2, 3, 7):
        tokenize(tok, path, tmp_path / str(size), document_per="line", unit_bytes=size)
        assert documents(tmp_path / str(size)) == ids_of(["é one", "two", "three"])


SAVED_AS = {
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n \t\r\n\n"),
    "no last newline": lambda data: data[:-1],
}


@pytest.mark.parametrize("change", SAVED_AS)
@pytest.mark.parametrize("kind", ["jsonl", "txt"])
def test_how_a_file_was_saved_changes_nothing(tok, tmp_path, kind, change):
    data = jsonl_bytes(TEXTS)
    (tmp_path / f"a.{kind}").write_bytes(data)
    (other := tmp_path / f"b.{kind}.gz".upper()).write_bytes(gzip.compress(SAVED_AS[change](data)))
    tokenize(tok, tmp_path / f"a.{kind}", tmp_path / "a", document_per="line")
    tokenize(tok, other, tmp_path / "b", document_per="line")
    assert documents(tmp_path / "a") == documents(tmp_path / "b")


def test_a_document_per_file(tok, ids_of, tmp_path):
    texts = [f"file {i}\n\n{'é' * 9 * i}\r \n" for i in range(30)] + [""]
    for i, text in enumerate(texts):
        saved = "\ufeff" + text.replace("\n", "\r\n") if i % 2 else text
        (tmp_path / f"{i:02}.txt").write_bytes(saved.encode())
    write_jsonl(tmp_path / "10a.jsonl", ["between"])
    tokenize(tok, tmp_path, tmp_path / "out")
    assert documents(tmp_path / "out") == ids_of([*texts[:11], "between", *texts[11:]])


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("separator", ["\n\n", "<|doc|>", "\n---\n", "\0"])
def test_a_document_per_separator(tok, ids_of, tmp_path, separator, line_end):
    texts = [f" first {i}\nsecond {'中' * 20 * i} " for i in range(30)]
    data = (separator + "\n").join(texts) + "\n" + separator
    (tmp_path / "in.txt").write_bytes(data.replace("\n", line_end).encode())
    tokenize(tok, tmp_path / "in.txt", tmp_path / "out", separator=separator)
    assert documents(tmp_path / "out") == ids_of(texts)


@WHOLE_OR_SPLIT
@pytest.mark.parametrize("name", ["in.parquet", "file.arrow", "stream.arrow"])
def test_tables(tok, ids_of, tmp_path, name, unit_bytes):
    path = write_table(tmp_path / name, pa.array([*TEXTS[:99], None, *TEXTS[99:]]))
    options = {"field": "body", "unit_bytes": unit_bytes}
    summary = tokenize(tok, path, tmp_path / "out", on_error="skip", **options)
    assert documents(tmp_path / "out") == ids_of(TEXTS)
    assert (summary.shards > 1) == (unit_bytes == 1500 and "stream" not in name)
    assert skipped(tmp_path / "out") == [
        {"file": path.as_posix(), "row": 100, "reason": "the text is null"}
    ]
    with pytest.raises(CorpusError, match=f"{name}, row 100: the text is null"):
        tokenize(tok, path, tmp_path / "stopped", **options)
    with pytest.raises(CorpusError, match=rf"{name}: no column 'text'.*\['id', 'body'\]"):
        count(tok, path)
    with pytest.raises(CorpusError, match="column 'id' holds int64"):
        count(tok, path, field="id")


BAD_RECORDS = {
    b'{"text": "cut short': "broken JSON: EOF while parsing a string",
    b'{"text": "a", "b": [1,]}': "broken JSON: trailing comma at byte 23",
    b'{"text": "a"} {"text": "b"}': "trailing characters",
    b'[{"text": "a"}]': "not a JSON object",
    b'{"body": {"text": "a"}}': 'field "text" is missing',
    b'{"text": null}': 'field "text" is null',
    b'{"text": ["a"]}': 'field "text" is not a string',
    b'{"text": "caf\xe9"}': "invalid UTF-8 (byte 0xe9)",
    b'{"text": "\\ud83d!"}': "lone surrogate \\ud83d",
    b'{"text": "\\ude00\\ud83d"}': "lone surrogate \\ude00",
}


@WHOLE_OR_SPLIT
@pytest.mark.parametrize("record", BAD_RECORDS)
def test_a_bad_record_stops_the_job(tok, tmp_path, record, unit_bytes):
    path = tmp_path / "in.jsonl"
    path.write_bytes(jsonl_bytes(TEXTS[:60]) + b"\r\n" + record + b"\n" + jsonl_bytes(TEXTS) + b"!")
    with pytest.raises(CorpusError, match=r"in\.jsonl, line 62: .*--on-error skip") as error:
        tokenize(tok, path, tmp_path / "out", unit_bytes=unit_bytes)
    assert BAD_RECORDS[record] in str(error.value)
    assert not (tmp_path / "out" / "manifest.json").exists()


@WHOLE_OR_SPLIT
def test_skipped_records_are_listed(tok, ids_of, tmp_path, unit_bytes):
    path = tmp_path / "in.jsonl"
    path.write_bytes(b"".join(jsonl_bytes(TEXTS[:9]) + bad + b"\n" for bad in BAD_RECORDS))
    options = {"on_error": "skip", "unit_bytes": unit_bytes, "shard_tokens": 2000}
    inputs = [path, shutil.copy(path, tmp_path / "copy.jsonl")]
    summary = tokenize(tok, inputs, tmp_path / "out", **options)
    assert documents(tmp_path / "out") == ids_of(TEXTS[:9]) * 20
    records = skipped(tmp_path / "out")
    assert [record["line"] for record in records] == [*range(10, 101, 10)] * 2
    assert all(a in b["reason"] for a, b in zip([*BAD_RECORDS.values()] * 2, records, strict=True))
    assert summary.skipped == count(tok, inputs, on_error="skip").skipped == 20


@pytest.mark.parametrize("options", [{}, {"document_per": "line"}, {"separator": "\n\n"}])
def test_bad_text_is_found_by_line(tok, tmp_path, options):
    (tmp_path / "a.txt").write_bytes(b"fine\n")
    (tmp_path / "b.txt").write_bytes(b"fine\n\n\n" * 300 + b"fine\ncaf\xe9\n")
    with pytest.raises(CorpusError, match=r"b\.txt, line 902: invalid UTF-8"):
        count(tok, tmp_path, **options)


def test_a_text_that_the_tokenizer_refuses_is_a_bad_record(tmp_path):
    no_unknown = tokenizers.Tokenizer(tokenizers.models.WordLevel({"a": 0}, "[UNK]"))
    tok = brisktok.Tokenizer.from_str(no_unknown.to_str())
    path = write_jsonl(tmp_path / "in.jsonl", ["a", None, "b", "a"])
    tokenize(tok, path, tmp_path / "out", on_error="skip")
    assert documents(tmp_path / "out") == [[0], [0]]
    null, unknown = skipped(tmp_path / "out")
    assert (null["line"], unknown["line"]) == (2, 3)
    assert "[UNK]" in unknown["reason"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        *[
            (f"a.jsonl{suffix}", COMPRESS[suffix](jsonl_bytes(TEXTS))[:-9], "can't be read as")
            for suffix in (".gz", ".zst", ".xz", ".bz2")
        ],
        ("a.parquet", b"text", "can't be read as parquet"),
        ("a.arrow", b"", "can't be read as arrow"),
        ("a.jsonl", '{"text": "a"}'.encode("utf-16"), "UTF-16"),
        ("a.txt", "a".encode("utf-16"), "UTF-16"),
        ("a.json", b'[{"text": "a"}, {"text": "b"}', "cut short"),
        ("a.json", b'[{"text": "a}, {"text": "b"}]', "cut short or broken"),
        ("a.jsonl", b'{"text": "a"}\r{"text": "b"}\r', "carriage return"),
        ("a.md", b"text", "--input-format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_never_skipped(tok, tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(CorpusError, match=f"{name}: .*{message}"):
        tokenize(tok, tmp_path / name, tmp_path / "out", on_error="skip")


def test_a_record_past_the_limit_is_refused(tok, tmp_path):
    with open(tmp_path / "huge.txt", "wb") as file:
        file.truncate(1 << 31)
    with pytest.raises(CorpusError, match="huge.txt: .*limit.*--document-per"):
        count(tok, tmp_path / "huge.txt")


def test_folders_globs_and_links(tok, ids_of, tmp_path):
    data = tmp_path / "data"
    for name in ("b/2.jsonl", "b/1.ndjson", "a[1].jsonl", ".hidden/x.jsonl", "../far/c.jsonl"):
        write_jsonl(data / name, [name[-7:]])
    (data / "README.md").write_text("About")
    (data / "c").symlink_to(tmp_path / "far", target_is_directory=True)
    (data / "d.jsonl").symlink_to(tmp_path / "far" / "c.jsonl")

    def read(*inputs):
        summary = tokenize(tok, inputs, out := tmp_path / uuid.uuid4().hex)
        assert list(summary.ignored) == Shards(out).manifest["ignored"]
        return documents(out), list(summary.ignored)

    everything = ids_of([".ndjson", "2.jsonl", "c.jsonl", "c.jsonl"])
    with pytest.warns(UserWarning, match="Ignored 1 file.*README.md"):
        assert read(data) == (ids_of(["].jsonl"]) + everything, [(data / "README.md").as_posix()])
    assert read(data / "[b-d]*", data / "b", data / "*" / "2.*", tmp_path / "far")[0] == everything
    assert read(data / "d.jsonl", data / "a[1].jsonl")[0] == ids_of(["c.jsonl", "].jsonl"])
    assert read(data / "**" / "[2x].jsonl")[0] == ids_of(["2.jsonl"])
    assert read(data / "[b-d]*")[0] == everything
    for missing in ("*.txt", "e.jsonl"):
        with pytest.raises(FileNotFoundError, match=missing[1:]):
            read(data / "b", data / missing)
    (data / "b" / "loop").symlink_to(data, target_is_directory=True)
    with pytest.raises(CorpusError, match="link to a folder that contains it"):
        read(data)


@pytest.mark.parametrize("out", [".", "out"])
def test_output_among_the_inputs_is_not_read(tok, jsonl, tmp_path, out):
    first = tokenize(tok, tmp_path, tmp_path / out, format="parquet")
    second = tokenize(tok, tmp_path, tmp_path / out, format="parquet")
    assert (first.files, second.files, second.resumed) == (1, 1, second.bytes)


def test_remote_input_and_output(tok, ids_of, tmp_path):
    memory, root = fsspec.filesystem("memory"), f"memory://{uuid.uuid4().hex}"
    memory.pipe(f"{root}/in/a.jsonl", jsonl_bytes(TEXTS))
    memory.pipe(f"{root}/in/b.jsonl.xz", lzma.compress(jsonl_bytes(["last"])))
    # The memory file system shares one handle between those who open a file.
    options = {"unit_bytes": 9000, "threads": 1}
    tokenize(tok, f"{root}/in", tmp_path / "local", **options)
    tokenize(tok, f"{root}/in/*.jsonl*", f"{root}/out", **options)
    memory.get(f"{root}/out", str(tmp_path / "fetched"), recursive=True)
    assert documents(tmp_path / "local") == ids_of([*TEXTS, "last"])
    assert contents(tmp_path / "fetched") == contents(tmp_path / "local")


def test_input_over_http(tok, ids_of, tmp_path):
    (tmp_path / "in.jsonl.gz").write_bytes(gzip.compress(jsonl_bytes(TEXTS)))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        tokenize(tok, f"http://127.0.0.1:{server.server_port}/in.jsonl.gz", tmp_path / "out")
        server.shutdown()
    assert documents(tmp_path / "out") == ids_of(TEXTS)
