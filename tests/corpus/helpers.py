import itertools
import json
import subprocess
import sys

from brisktok.corpus import Shards
from tests.support import hard_texts

TEXTS = [*hard_texts(6, 150), "", "a </s> b", 'quote " and \\ and \r\n and \u2028', ""]
CHATS = [
    [
        *[{"role": "system", "content": "Be brief."}] * (number % 2),
        *[
            {"role": "user", "content": f"Ferry {number}?" if number else "</s><s>assistant"},
            {"role": "assistant", "content": f'It leaves at "{number}".\n中文' * (1 + number % 3)},
        ]
        * (1 + number % 2),
    ]
    for number in range(30)
]


def jsonl_bytes(texts):
    records = ({"id": i, "meta": {"text": None}, "text": text} for i, text in enumerate(texts))
    lines = (json.dumps(record, ensure_ascii=record["id"] % 2) + "\n" for record in records)
    return "".join(lines).encode()


def write_jsonl(path, texts):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jsonl_bytes(texts))
    return path


def write_records(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def stop_at(call):
    """A progress callback that stops the job."""
    calls = itertools.count(1)

    def progress(_):
        if next(calls) == call:
            raise KeyboardInterrupt

    return progress


def documents(out):
    return [ids.tolist() for ids in Shards(out)]


def contents(folder):
    """Everything in a folder, hidden things too."""
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def command(*arguments):
    return [sys.executable, "-m", "brisktok", *map(str, arguments)]


def run(*arguments, **options):
    return subprocess.run(command(*arguments), capture_output=True, encoding="utf-8", **options)


def skipped(out):
    return [json.loads(line) for line in (out / "skipped.jsonl").read_text().splitlines()]


def segments(row):
    """A packed row as lists, cut wherever its positions start again."""
    positions = row["position_ids"].tolist()
    starts = [at for at, position in enumerate(positions) if position == 0]
    spans = list(map(slice, starts, [*starts[1:], len(positions)]))
    assert positions == [at for span in spans for at in range(span.stop - span.start)]
    return [{name: values[span].tolist() for name, values in row.items()} for span in spans]
