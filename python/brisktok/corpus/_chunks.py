"""Reading the files of a unit as chunks: runs of whole records, up to a few megabytes long."""

from collections.abc import Iterator
from dataclasses import dataclass

from .. import _native
from ._blocks import read_blocks, read_whole
from ._csv import read_cells
from ._plan import Piece, Unit
from ._records import ChunkSize, Files, Records, Rows, check_length
from ._settings import Settings
from ._source import Source
from ._tables import read_rows

CHUNK_RECORDS = 1 << 13


@dataclass(frozen=True)
class Chunk:
    #: The first piece that it draws on, by its place in the unit.
    piece: int
    #: Where to read that piece from to get these records again: a byte, or a row.
    position: int
    #: How many of the unit's stored bytes have been read after it.
    progress: int
    records: Records


def read_chunks(unit: Unit, settings: Settings, first: int = 0, at: int = 0) -> Iterator[Chunk]:
    """The unit's records from position `at` of piece `first` on."""
    size = ChunkSize(_chunk_bytes(), CHUNK_RECORDS)
    progress = sum(piece.size for piece in unit.pieces[:first])
    files: list[bytes] = []
    filled = 0
    for index, piece in enumerate(unit.pieces[first:], first):
        is_document = _is_one_document(piece.source, settings)
        if files and (not is_document or filled >= size.bytes or len(files) >= size.records):
            yield Chunk(index - len(files), 0, progress, Files(files))
            files = []
            filled = 0
        if is_document:
            with piece.source.open() as (_, file):
                check_length(piece.size)
                files.append(read_whole(file))
            filled += len(files[-1])
        else:
            start = at if index == first else 0
            for position, done, records in _read_piece(piece, settings, start, size):
                yield Chunk(index, position, progress + max(0, min(done, piece.size)), records)
        piece.source.check_unchanged()
        progress += piece.size
    if files:
        yield Chunk(len(unit.pieces) - len(files), 0, progress, Files(files))


def lines_before(piece: Piece, settings: Settings) -> int:
    """The lines or rows of a file that belong to earlier pieces. It reads them all."""
    if not piece.start:
        return 0
    earlier = Unit(0, (Piece(piece.source, 0, piece.start),))
    parts = (chunk.records for chunk in read_chunks(earlier, settings))
    return sum(
        len(part.column) if isinstance(part, Rows) else _native.read_texts(part).lines
        for part in parts
    )


def _chunk_bytes() -> int:
    """Enough to be worth sharing between threads, and little enough to stay in the CPU's cache."""
    return max(2, min(_native.get_num_threads(), 8)) << 20


def _is_one_document(source: Source, settings: Settings) -> bool:
    return source.format == "text" and settings.document_per == "file" and not settings.separator


def _read_piece(
    piece: Piece, settings: Settings, at: int, size: ChunkSize
) -> Iterator[tuple[int, int, Records]]:
    """Yields a position, the piece's stored bytes read so far, and records."""
    with piece.source.open() as (stored, file):
        if piece.source.is_table:
            yield from read_rows(piece, file, settings, at, size)
        elif piece.source.format == "csv":
            for position, cells in read_cells(file, settings.field, at, size):
                yield position, stored.tell(), cells
        else:
            for position, block in read_blocks(piece, file, settings, at, size):
                is_stored = file is stored
                done = position + block.end if is_stored else stored.tell()
                yield position, done - piece.start, block
