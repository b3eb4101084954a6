"""The texts that `verify` compares, read from the user's files."""

import bz2
import dataclasses
import gzip
import json
import lzma
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_PASSAGE_CHARACTERS = 1 << 13
_BATCH_CHARACTERS = 1 << 21


@dataclasses.dataclass(frozen=True)
class Passage:
    """A JSON record's text, or some whole lines of plain text, with the place where it starts."""

    path: str
    line: int
    text: str


def read_batches(paths: Iterable[str], field: str) -> Iterator[list[Passage]]:
    batch: list[Passage] = []
    size = 0
    for path in paths:
        for passage in _read(path, field):
            batch.append(passage)
            size += len(passage.text) + 1
            if size >= _BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def _read(path: str, field: str) -> Iterator[Passage]:
    stem, extension = os.path.splitext(path.lower())
    is_compressed = extension in _OPENERS
    is_json = (stem if is_compressed else path.lower()).endswith((".jsonl", ".ndjson"))
    with _OPENERS.get(extension, open)(path, "rt", encoding="utf-8-sig", newline="") as file:
        try:
            yield from _records(file, path, field) if is_json else _runs_of_lines(file, path)
        except UnicodeDecodeError:
            raise ValueError(f"{path} is not UTF-8; convert it to UTF-8 first") from None
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            action = "decompressed" if is_compressed else "read"
            raise ValueError(f"{path} can't be {action} ({error}); get it again") from None


def _runs_of_lines(file: IO[str], path: str) -> Iterator[Passage]:
    number = 1
    while lines := file.readlines(_PASSAGE_CHARACTERS):
        yield Passage(path, number, "".join(lines))
        number += len(lines)


def _records(file: IO[str], path: str, field: str) -> Iterator[Passage]:
    for number, line in enumerate(file, 1):
        if line.strip():
            yield Passage(path, number, _text_of(line, field, f"{path}, line {number}"))


def _text_of(line: str, field: str, place: str) -> str:
    try:
        text: str = json.loads(line)[field]
        text.encode()
    except json.JSONDecodeError as error:
        raise ValueError(f"{place}: {error.msg}; put one JSON object on each line") from None
    except RecursionError:
        raise ValueError(f"{place}: the JSON is nested too deeply; remove the line") from None
    except UnicodeEncodeError:
        raise ValueError(f"{place}: the text has half of a surrogate pair; remove it") from None
    except (AttributeError, KeyError, TypeError):
        raise ValueError(f"{place}: no string in {field!r}; name the field with --field") from None
    return text
