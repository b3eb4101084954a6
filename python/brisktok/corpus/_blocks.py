"""Reading plain text and JSON as blocks of whole records."""

import codecs
import re
import sys
from collections.abc import Iterator
from typing import Any

from .. import _native
from ._plan import Piece
from ._records import Block, ChunkSize, check_encoding, check_length
from ._settings import CorpusError, Settings

_HEAD_BYTES = 1 << 16
# Neither matches a bad first line of JSON Lines, such as "{" or "[INFO] begun".
_INDENTED_START = re.compile(rb'{[ \r]*\n\s*"')
_ARRAY_START = re.compile(rb'\[\s*([][{"]|null|$)')


def read_whole(file: Any) -> bytes:
    parts = []
    length = 0
    while part := file.read(1 << 20):
        parts.append(part)
        length += len(part)
        check_length(length)
    data = b"".join(parts)
    check_encoding(data)
    return data


def read_blocks(
    piece: Piece, file: Any, settings: Settings, at: int, size: ChunkSize
) -> Iterator[tuple[int, Block]]:
    """The piece's records from byte `at` of the file on. Yields where each block starts."""
    head = bytes(file.read(_HEAD_BYTES))
    check_encoding(head)
    field = settings.field if piece.source.format == "jsonl" else None
    closer = None if field is None else _closer(head)
    separator: str | None = settings.separator if field is None and settings.separator else "\n"
    if closer is not None:
        # Nothing tells where a value starts, so the first piece takes them all.
        if piece.start:
            return
        separator = None
    elif separator and "\n" in separator and b"\n" not in head and b"\r" in head.strip():
        raise CorpusError("a carriage return alone ends no line: save the file with LF or CRLF")

    position = at or _line_start(file, piece.start)
    is_last = piece.stop == piece.source.size or separator is None
    stop = sys.maxsize if is_last else _line_start(file, piece.stop)
    if position or not is_last:
        file.seek(position)
        head = b""
    rest = b""
    # Doubling the read keeps the time linear when one record fills many chunks.
    while wanted := min(max(size.bytes, len(rest)), stop - position - len(rest)):
        more = head[:wanted] or file.read(wanted)
        head = head[wanted:]
        if not more:
            break
        data = rest + more
        if end := _native.last_cut(data, separator):
            yield position, Block(data, end, separator, field)
        position += end
        rest = data[end:]
        check_length(len(rest))
    if closer is None and rest:
        yield position, Block(rest, len(rest), separator, field)
    elif closer is not None and rest.removeprefix(codecs.BOM_UTF8).strip(b"[, \t\r\n") != closer:
        raise CorpusError(f"the JSON is cut short or broken after byte {position}: repair the file")


def _closer(head: bytes) -> bytes | None:
    """What follows the last record of an array or of indented objects. None for JSON Lines."""
    start = head.removeprefix(codecs.BOM_UTF8).strip()
    line, _, others = start.partition(b"\n")
    line = line.rstrip()
    if _ARRAY_START.match(start) and not (others and line.endswith(b"]")):
        return b"]"
    return b"" if _INDENTED_START.match(start) else None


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
