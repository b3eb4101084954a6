"""Reading the rows of Parquet files, Arrow files and datasets."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .. import _native
from ._json_rows import json_rows
from ._plan import Piece
from ._records import Block, ChunkSize, Rows
from ._settings import CorpusError, Settings, require

#: Record batches, each with the piece's stored bytes that are done after it.
Batches = Iterator[tuple[int, Any]]
#: The fields to read, the main one first, and the names that lead from the table to each.
Paths = dict[str, list[str]]

# The most rows that are decoded at a time, whatever they seem to weigh.
_BATCH_ROWS = 1 << 10
_BATCH_CONVERSATIONS = 1 << 7
# The columns that may belong to a conversation, besides its messages.
_CHAT_COLUMNS = ("tools", "documents", "system", "chat_template_kwargs")


def read_rows(
    piece: Piece, file: Any, settings: Settings, at: int, size: ChunkSize
) -> Iterator[tuple[int, int, Block | Rows]]:
    """The piece's rows from the one numbered `at` on. Yields a run's first row and bytes done."""
    read = {"parquet": _read_parquet, "arrow": _read_arrow, "dataset": _read_dataset}
    row = 0
    for done, batch in read[piece.source.format](piece, file, settings, size):
        cut = _conversations if settings.chat else _texts
        paths = _paths(batch.schema, settings)
        for start in range(max(at - row, 0), len(batch), size.records):
            for first, records in cut(batch.slice(start, size.records), paths, size):
                yield row + start + first, done, records
        row += len(batch)


def _conversations(batch: Any, paths: Paths, size: ChunkSize) -> Iterator[tuple[int, Block]]:
    step = max(1, size.bytes * len(batch) // max(batch.nbytes, 1))
    for first in range(0, len(batch), step):
        rows = batch.slice(first, step)
        columns = {name: _column(rows, path) for name, path in paths.items()}
        yield first, json_rows(columns, next(iter(paths)))


def _texts(batch: Any, paths: Paths, size: ChunkSize) -> Iterator[tuple[int, Rows]]:
    """Cuts a column by the size of its texts, which a dictionary may store in far fewer bytes."""
    column = _column(batch, *paths.values())
    sizes = np.array(_native.text_sizes(column), np.int64)
    _, firsts = np.unique((sizes.cumsum() - sizes) // size.bytes, return_index=True)
    for first, stop in zip(firsts.tolist(), [*firsts[1:].tolist(), len(column)], strict=True):
        yield first, Rows(column.slice(first, stop - first))


def _paths(schema: Any, settings: Settings) -> Paths:
    field = settings.field
    found = _find(schema, field)
    if found is None and settings.chat and field == "messages":
        found = _find(schema, "conversations")
    if found is None:
        raise CorpusError(f"no column {field!r}: give --field one of {schema.names}")
    path, kind = found
    if settings.chat:
        return {field: path} | {name: [name] for name in _CHAT_COLUMNS if name in schema.names}
    values = kind.value_type if str(kind).startswith("dictionary") else kind
    if str(values) not in ("string", "large_string", "string_view", "null"):
        raise CorpusError(f"column {field!r} holds {kind}, not strings: see --field and --chat")
    return {field: path}


def _find(fields: Iterable[Any], dotted: str) -> tuple[list[str], Any] | None:
    """The path and the type of a field. The longest name that fits wins."""
    for field in sorted(fields, key=lambda field: -len(field.name)):
        if field.name == dotted:
            return [dotted], field.type
        if dotted.startswith(f"{field.name}.") and str(field.type).startswith("struct"):
            inner = _find(field.type, dotted[len(field.name) + 1 :])
            if inner:
                return [field.name, *inner[0]], inner[1]
    return None


def _column(batch: Any, path: list[str]) -> Any:
    column = batch.column(path[0])
    for name in path[1:]:
        # Unlike `field`, this gives null where the struct is null.
        column = column.flatten()[column.type.get_field_index(name)]
    return column


def _share(piece: Piece, count: int) -> range:
    """Deals a file's `count` groups or rows out to its pieces."""
    size = piece.source.size
    if not size:
        return range(count)
    return range(-(-piece.start * count // size), -(-piece.stop * count // size))


def _done(piece: Piece, stop: int, count: int) -> int:
    return piece.source.size * stop // count - piece.start


def _read_parquet(piece: Piece, file: Any, settings: Settings, size: ChunkSize) -> Batches:
    parquet = require("pyarrow.parquet", "arrow")
    # Unbuffered, a whole row group would be held in memory.
    options = {"buffer_size": 1 << 20, "pre_buffer": False}
    reader = parquet.ParquetFile(file, **options)
    paths = list(_paths(reader.schema_arrow, settings).values())
    columns = [".".join(path) for path in paths]
    leaves = [column.path for column in reader.schema if column.path == columns[0]]
    keyed = parquet.ParquetFile(file, metadata=reader.metadata, read_dictionary=leaves, **options)
    for group in _share(piece, reader.num_row_groups):
        about = reader.metadata.row_group(group)
        rows = size.bytes * about.num_rows // max(about.total_byte_size, 1)
        stored = map(about.column, range(about.num_columns))
        if any(each.path_in_schema == columns[0] and each.has_dictionary_page for each in stored):
            # A dictionary's longest text is stored once, and may be in every row.
            for batch in keyed.iter_batches(1, [group], columns, use_threads=False):
                texts = getattr(_column(batch, paths[0]), "dictionary", None)
                longest = max(_native.text_sizes(texts), default=0) if texts else 0
                rows = min(rows, 8 * size.bytes // max(longest, 1))
                break
        rows = max(1, min(rows, _BATCH_CONVERSATIONS if settings.chat else _BATCH_ROWS))
        batches = reader.iter_batches(rows, [group], columns, use_threads=False)
        for table in _joined(batches, size):
            yield _done(piece, group + 1, reader.num_row_groups), table


def _joined(batches: Iterable[Any], size: ChunkSize) -> Iterator[Any]:
    """Tables of small batches that are together worth sharing between threads."""
    table = require("pyarrow", "arrow").Table
    held = []
    filled = rows = 0
    for batch in batches:
        held.append(batch)
        filled += batch.get_total_buffer_size()
        rows += len(batch)
        if filled >= size.bytes or rows >= size.records:
            yield table.from_batches(held)
            held = []
            filled = rows = 0
    if held:
        yield table.from_batches(held)


def _read_arrow(piece: Piece, file: Any, settings: Settings, size: ChunkSize) -> Batches:
    ipc = require("pyarrow.ipc", "arrow")
    # One extension serves both of Arrow's layouts, and only this one has an index.
    has_index = file.read(6) == b"ARROW1"
    file.seek(0)
    reader = ipc.open_file(file) if has_index else ipc.open_stream(file)
    _paths(reader.schema, settings)
    if has_index:
        for group in _share(piece, reader.num_record_batches):
            yield _done(piece, group + 1, reader.num_record_batches), reader.get_batch(group)
    elif piece.start == 0:
        for batch in reader:
            yield file.tell(), batch


def _read_dataset(piece: Piece, dataset: Any, settings: Settings, size: ChunkSize) -> Batches:
    # Slices of this follow the order that `shuffle`, `select` or `filter` gave.
    paths = _paths(dataset.data.schema, settings).values()
    table = dataset.with_format("arrow", [path[0] for path in paths])
    share = _share(piece, len(dataset))
    for start in share[::_BATCH_ROWS]:
        stop = min(start + _BATCH_ROWS, share.stop)
        yield _done(piece, stop, len(dataset)), table[start:stop]
