"""Reading the files of a unit as chunks: runs of whole records, up to a few megabytes long."""

import codecs
import gzip
import lzma
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from .. import _native
from ._inputs import Piece, Source, Unit
from ._settings import CorpusError, Settings, require

CHUNK_RECORDS = 1 << 13


@dataclass(frozen=True)
class Block:
    """Records that end at a separator, in `data[:end]`. With a field, they are JSON."""

    data: bytes
    end: int
    separator: str
    field: str | None


@dataclass(frozen=True)
class Files:
    """Consecutive files that are a document each."""

    contents: list[bytes]


@dataclass(frozen=True)
class Rows:
    """Part of an Arrow column."""

    column: Any


@dataclass(frozen=True)
class Chunk:
    #: The first piece that it draws on, by its place in the unit.
    piece: int
    #: Where to read that piece from to get these records again: a byte, or a row.
    position: int
    #: How many of the unit's stored bytes have been read after it.
    progress: int
    records: Block | Files | Rows


def read_chunks(unit: Unit, settings: Settings, first: int = 0, at: int = 0) -> Iterator[Chunk]:
    """The unit's records from position `at` of piece `first` on."""
    progress = sum(piece.size for piece in unit.pieces[:first])
    files: list[bytes] = []
    filled, limit = 0, _chunk_bytes()
    for index, piece in enumerate(unit.pieces[first:], first):
        is_document = _is_one_document(piece.source, settings)
        if files and (not is_document or filled >= limit or len(files) >= CHUNK_RECORDS):
            yield Chunk(index - len(files), 0, progress, Files(files))
            files, filled = [], 0
        if is_document:
            files.append(_read_whole(piece.source))
            filled += len(files[-1])
        else:
            start = at if index == first else 0
            for position, done, records in _read_piece(piece, settings, start):
                yield Chunk(index, position, progress + max(0, min(done, piece.size)), records)
        piece.source.check_unchanged()
        progress += piece.size
    if files:
        yield Chunk(len(unit.pieces) - len(files), 0, progress, Files(files))


def lines_before(piece: Piece, settings: Settings) -> int:
    """The lines or rows of a file that belong to earlier pieces. It reads them all."""
    earlier = _read_piece(Piece(piece.source, 0, piece.start), settings, 0) if piece.start else ()
    return sum(
        len(part.column) if isinstance(part, Rows) else part.data.count(b"\n", 0, part.end)
        for _, _, part in earlier
    )


def _chunk_bytes() -> int:
    """Enough to be worth sharing between threads, and little enough to stay in the CPU's cache."""
    return max(2, min(_native.get_num_threads(), 8)) << 20


def _is_one_document(source: Source, settings: Settings) -> bool:
    return source.format == "text" and settings.document_per == "file" and not settings.separator


def _read_piece(
    piece: Piece, settings: Settings, at: int
) -> Iterator[tuple[int, int, Block | Rows]]:
    """Yields a position, the piece's stored bytes read so far, and records."""
    with _open(piece.source) as (stored, file):
        if piece.source.format in ("parquet", "arrow"):
            yield from _read_rows(piece, file, settings.field, at)
        else:
            for position, block in _read_blocks(piece, file, settings, at):
                yield position, stored.tell() - piece.start, block


@contextmanager
def _open(source: Source) -> Iterator[tuple[Any, Any]]:
    """The file as it is stored, and its content. Errors get the file's name."""
    try:
        with ExitStack() as stack:
            file = stored = stack.enter_context(source.fs.open(source.path, "rb"))
            if source.compression:
                file = stack.enter_context(_decompressor(source.compression).open(stored))
            yield stored, file
    except CorpusError as error:
        raise CorpusError(f"{source.name}: {error}") from None
    except Exception as error:
        # A fault of the system may pass, so it keeps its type, and Ray tries again.
        if isinstance(error, (ConnectionError, TimeoutError, MemoryError)):
            raise
        kind = " ".join(filter(None, [source.compression, source.format]))
        raise CorpusError(f"{source.name}: can't be read as {kind}: {error}") from error


def _decompressor(compression: str) -> Any:
    if compression == "zstd":
        return import_module(
            "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
        )
    return gzip if compression == "gzip" else lzma


def _check_start(data: bytes) -> None:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise CorpusError("the file is in UTF-16: save it as UTF-8")


def _check_length(length: int) -> None:
    if length > _native.MAX_TEXT_BYTES:
        raise CorpusError(
            f"a record is longer than the limit of {_native.MAX_TEXT_BYTES} bytes "
            "(for plain text, see --document-per and --separator)"
        )


def _read_whole(source: Source) -> bytes:
    with _open(source) as (_, file):
        _check_length(source.size)
        parts, length = [], 0
        while part := file.read(1 << 20):
            parts.append(part)
            length += len(part)
            _check_length(length)
        data = b"".join(parts)
        _check_start(data)
        return data


def _read_blocks(
    piece: Piece, file: Any, settings: Settings, at: int
) -> Iterator[tuple[int, Block]]:
    field = settings.field if piece.source.format == "jsonl" else None
    separator = settings.separator if field is None and settings.separator else "\n"
    position = at or _line_start(file, piece.start)
    is_last = piece.stop == piece.source.size
    stop = sys.maxsize if is_last else _line_start(file, piece.stop)
    if position or not is_last:
        file.seek(position)
    rest = b""
    # Doubling the read keeps the time linear when one record fills many chunks.
    while more := file.read(min(max(_chunk_bytes(), len(rest)), stop - position - len(rest))):
        data = rest + more
        if position == 0:
            _check_start(data)
        if end := _native.last_cut(data, separator):
            yield position, Block(data, end, separator, field)
        position, rest = position + end, data[end:]
        _check_length(len(rest))
    if rest:
        yield position, Block(rest, len(rest), separator, field)


def _line_start(file: Any, position: int) -> int:
    """Where the first line at or after `position` starts."""
    if position:
        position -= 1
        file.seek(position)
        while data := bytes(file.read(1 << 16)):
            if (end := data.find(b"\n")) >= 0:
                return position + end + 1
            position += len(data)
    return position


def _read_rows(piece: Piece, file: Any, field: str, at: int) -> Iterator[tuple[int, int, Rows]]:
    read = _read_parquet if piece.source.format == "parquet" else _read_arrow
    row = 0
    for done, column in read(piece, file, field):
        step = _rows_per_chunk(len(column), column.get_total_buffer_size())
        for start in range(max(at - row, 0), len(column), step):
            yield row + start, done, Rows(column.slice(start, step))
        row += len(column)


def _rows_per_chunk(rows: int, size: int) -> int:
    return max(1, min(CHUNK_RECORDS, _chunk_bytes() * rows // max(size, 1)))


def _groups(piece: Piece, count: int) -> Iterator[tuple[int, int]]:
    """Deals a file's groups of rows out to its pieces. Yields each, and the bytes done."""
    size = piece.source.size
    for group in range(count):
        if piece.start <= size * group // count < max(piece.stop, 1):
            yield group, size * (group + 1) // count - piece.start


def _read_parquet(piece: Piece, file: Any, field: str) -> Iterator[tuple[int, Any]]:
    parquet = require("pyarrow.parquet", "arrow")
    # Unbuffered, a whole row group would be held in memory.
    reader = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    _check_column(reader.schema_arrow, field)
    for group, done in _groups(piece, reader.num_row_groups):
        about = reader.metadata.row_group(group)
        rows = _rows_per_chunk(about.num_rows, about.total_byte_size)
        for batch in reader.iter_batches(rows, [group], [field], use_threads=False):
            yield done, batch.column(field)


def _read_arrow(piece: Piece, file: Any, field: str) -> Iterator[tuple[int, Any]]:
    ipc = require("pyarrow.ipc", "arrow")
    # One extension serves both of Arrow's layouts, and only this one has an index.
    has_index = file.read(6) == b"ARROW1"
    file.seek(0)
    reader = ipc.open_file(file) if has_index else ipc.open_stream(file)
    _check_column(reader.schema, field)
    if has_index:
        for group, done in _groups(piece, reader.num_record_batches):
            yield done, reader.get_batch(group).column(field)
    elif piece.start == 0:
        for batch in reader:
            yield file.tell(), batch.column(field)


def _check_column(schema: Any, field: str) -> None:
    if field not in schema.names:
        raise CorpusError(f"no column {field!r}: give --field one of {schema.names}")
    kind = schema.field(field).type
    values = kind.value_type if str(kind).startswith("dictionary") else kind
    if str(values) not in ("string", "large_string", "string_view", "null"):
        raise CorpusError(f"column {field!r} holds {kind}, not strings: see --field")
