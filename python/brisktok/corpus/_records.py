"""The forms that a run of records takes between a file's reader and the extension."""

import codecs
from dataclasses import dataclass
from typing import Any, NamedTuple

from .. import _native
from ._settings import CorpusError


class ChunkSize(NamedTuple):
    """About the most that a reader hands over at a time."""

    bytes: int
    records: int


@dataclass(frozen=True)
class Block:
    """The records in `data[:end]`. With a field, they are JSON."""

    data: bytes
    end: int
    #: What ends a record. None for JSON values, such as the elements of an array.
    separator: str | None
    field: str | None


@dataclass(frozen=True)
class Files:
    """Consecutive files that are a document each."""

    contents: list[bytes]


@dataclass(frozen=True)
class Cells:
    """Part of a CSV column."""

    contents: list[bytes]
    #: The line on which each one's row starts.
    lines: list[int]
    #: The line and the reason of each bad row among them.
    faults: list[tuple[int, str]]


@dataclass(frozen=True)
class Rows:
    """Part of an Arrow column."""

    column: Any


Records = Block | Files | Cells | Rows


def check_encoding(start: bytes) -> None:
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise CorpusError("the file is in UTF-16: save it as UTF-8")


def check_length(length: int) -> None:
    if length > _native.MAX_TEXT_BYTES:
        raise CorpusError(
            f"a record is longer than the limit of {_native.MAX_TEXT_BYTES} bytes "
            "(for plain text, see --document-per and --separator)"
        )
