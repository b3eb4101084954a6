"""Reading a column of a CSV or TSV file, as spreadsheets save them."""

import importlib.util
import io
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

from .. import _native
from ._records import Cells, ChunkSize, check_encoding
from ._settings import CorpusError

_DELIMITERS = ",;\t|"
# A file with one column doesn't tell its delimiter, and needs none.
_NO_DELIMITER = "\ud800"


@cache
def _csv() -> Any:
    """The standard reader. Its limit on a cell is a setting of the module, so this is a copy."""
    spec = importlib.util.find_spec("_csv")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(_native.MAX_TEXT_BYTES)
    return module


def read_cells(file: Any, field: str, at: int, size: ChunkSize) -> Iterator[tuple[int, Cells]]:
    """The cells from the row numbered `at` on. Yields the number of each run's first row."""
    cells = Cells([], [], [])
    filled = 0
    for line, cell in islice(_column(file, field), at, None):
        count = len(cells.lines) + len(cells.faults)
        if filled >= size.bytes or count >= size.records:
            yield at, cells
            at += count
            cells = Cells([], [], [])
            filled = 0
        if isinstance(cell, str):
            cells.faults.append((line, cell))
        else:
            cells.contents.append(cell)
            cells.lines.append(line)
            filled += len(cell)
    yield at, cells


def _column(file: Any, field: str) -> Iterator[tuple[int, bytes | str]]:
    """Each row's first line, and its cell or else the reason why it is bad."""
    # Invalid UTF-8 goes through unchanged, and makes a bad record of its row alone.
    text = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape", newline="")
    try:
        for number, header in enumerate(text, 1):
            check_encoding(_encoded(header))
            # Excel reads a delimiter from such a line.
            if not re.fullmatch(r'[,;|\s]*|"?sep=."?\s*', header):
                yield from _rows(text, number, header, field)
                return
    finally:
        if not file.closed:
            text.detach()


def _rows(
    lines: Iterator[str], header_line: int, header: str, field: str
) -> Iterator[tuple[int, bytes | str]]:
    delimiter, names, column = _find_column(header, field)
    is_spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
    rows = _csv().reader(lines, delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    while True:
        line = header_line + rows.line_num + 1
        try:
            row = next(rows)
        except StopIteration:
            return
        except _csv().Error:
            reason = "broken quotes: a cell that has one must be in quotes, with each one doubled"
            if header_line + rows.line_num > line:
                # There is no telling how many rows went into this one.
                raise CorpusError(f"line {line}: {reason}") from None
            yield line, reason
            continue
        # Blank rows are no documents, but a lone "" is an empty one.
        if row != [""] and not any(map(str.strip, row)):
            continue
        if any(row[len(names) :]):
            yield line, f"the row has {len(row)} cells, and the header {len(names)}: quote the text"
        elif column >= len(row):
            yield line, f"the row ends before the column {names[column]!r}"
        else:
            yield line, _encoded(row[column])


def _find_column(header: str, field: str) -> tuple[str, list[str], int]:
    """The delimiter with which the header names the field, all of its names, and that column."""
    readings = {each: next(_csv().reader([header], delimiter=each)) for each in _DELIMITERS}
    widest_first = sorted(readings.items(), key=lambda reading: -len(reading[1]))
    for fold in (str, lambda name: name.strip().strip('"').casefold()):
        for delimiter, names in widest_first:
            columns = [column for column, name in enumerate(names) if fold(name) == fold(field)]
            if len(columns) > 1:
                raise CorpusError(f"{len(columns)} columns are named {field!r}: rename one")
            if columns:
                return delimiter if len(names) > 1 else _NO_DELIMITER, names, columns[0]
    names = [name[:40] for name in widest_first[0][1][:20]]
    raise CorpusError(
        f"no column {field!r} in the first row, which must name the columns: give --field one of "
        f"{names}, or --input-format text"
    )


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
