"""Encoding the chunks of a unit, with reading, encoding and the caller's work overlapped."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from numpy.typing import NDArray

from .. import _native
from ._chunks import Block, Chunk, Files, lines_before, read_chunks
from ._inputs import Unit
from ._settings import CorpusError, Settings

T = TypeVar("T")


class Cursor(NamedTuple):
    """A place in a unit that work can resume from."""

    piece: int = 0
    position: int = 0
    #: The lines or rows of the piece before `position`.
    lines: int = 0
    #: The documents after `position` that are done too.
    documents: int = 0
    #: The unit's stored bytes that are done.
    progress: int = 0


@dataclass(frozen=True)
class Batch:
    start: Cursor
    ids: NDArray[Any]
    starts: NDArray[Any]
    #: The bad records, with lines and rows counted from the start of their piece.
    skipped: list[dict[str, Any]]
    #: The piece's lines and the unit's stored bytes that are done after it.
    lines: int
    progress: int


def encode_unit(
    encoder: _native.CorpusEncoder, unit: Unit, settings: Settings, start: Cursor
) -> Generator[Batch, None, None]:
    """The documents from `start` on, leaving out those that it says are done."""

    def encode() -> Iterator[Batch]:
        piece, _, lines, to_drop, progress = start
        with closing(_ahead(read_chunks(unit, settings, piece, start.position))) as chunks:
            for chunk in chunks:
                if chunk.piece != piece:
                    piece, lines = chunk.piece, 0
                ids, starts, faults, new_lines = _encode_chunk(encoder, chunk)
                skipped = [
                    _skip(unit, settings, piece + file, lines + line + 1, reason)
                    for file, line, reason in faults
                ]
                dropped = min(to_drop, len(starts) - 1)
                here = Cursor(piece, chunk.position, lines, dropped, progress)
                to_drop, lines, progress = to_drop - dropped, lines + new_lines, chunk.progress
                yield Batch(here, ids, starts[dropped:], skipped, lines, progress)

    return _ahead(encode())


def _encode_chunk(encoder: _native.CorpusEncoder, chunk: Chunk) -> "_native._Encoded":
    records = chunk.records
    if isinstance(records, Block):
        return encoder.encode_block(records.data, records.end, records.separator, records.field)
    if isinstance(records, Files):
        return encoder.encode_files(records.contents)
    return encoder.encode_column(records.column)


def _skip(unit: Unit, settings: Settings, index: int, line: int, reason: str) -> dict[str, Any]:
    piece = unit.pieces[index]
    word = "row" if piece.source.format in ("parquet", "arrow") else "line"
    if settings.on_error == "stop":
        place = f"{piece.source.name}, {word} {lines_before(piece, settings) + line}"
        raise CorpusError(f"{place}: {reason}. To leave such records out, give --on-error skip")
    return {"file": piece.source.name, word: line, "reason": reason}


def _ahead(items: Iterator[T]) -> Generator[T, None, None]:
    """Makes each item on another thread while the caller is busy with the one before."""
    try:
        with ThreadPoolExecutor(1) as thread:
            coming = thread.submit(next, items, None)
            while (item := coming.result()) is not None:
                coming = thread.submit(next, items, None)
                yield item
    finally:
        if isinstance(items, Generator):
            items.close()
