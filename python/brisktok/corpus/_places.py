"""Where each record of a chunk lies in its file, and what is done about a bad one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from ._chunks import Chunk, lines_before
from ._plan import Unit
from ._records import Block, Cells, Files
from ._settings import CorpusError, Settings

#: A document's piece in its unit, and its line or row in that piece, counted from 1.
PLACE = np.dtype([("input", "<u4"), ("line", "<u8")])


def places_of(chunk: Chunk, offsets: NDArray[np.int64], lines: int) -> NDArray[Any]:
    """The places of the records at `offsets` in a chunk. `lines` of the piece come before it."""
    places = np.empty(len(offsets), PLACE)
    places["input"] = chunk.piece
    if isinstance(chunk.records, Files):
        places["input"] = chunk.piece + offsets
        places["line"] = 1
    elif isinstance(chunk.records, Cells):
        places["line"] = np.array(chunk.records.lines)[offsets]
    else:
        places["line"] = lines + offsets + 1
    return places


def skipped_in(
    chunk: Chunk, read: "_native._Read", lines: int, unit: Unit, settings: Settings
) -> list[dict[str, Any]]:
    """The entries of skipped.jsonl, with lines and rows counted from the start of their piece.

    Unless the job skips bad records, the first one is raised.
    """
    records = chunk.records
    places = places_of(chunk, np.array([fault[0] for fault in read.faults], np.int64), lines)
    is_array = isinstance(records, Block) and records.separator is None
    faults = [
        (index, line if is_array else line + within, reason)
        for (index, line), (_, within, reason) in zip(places.tolist(), read.faults, strict=True)
    ]
    if isinstance(records, Cells):
        faults = sorted(faults + [(chunk.piece, *fault) for fault in records.faults])
    skipped = []
    for index, line, reason in faults:
        piece = unit.pieces[index]
        word = "row" if is_array or piece.source.is_table else "line"
        if settings.on_error == "stop":
            place = f"{piece.source.name}, {word} {lines_before(piece, settings) + line}"
            hint = (
                " (see --field, --chat and --input-format)" if reason.endswith("is missing") else ""
            )
            raise CorpusError(
                f"{place}: {reason}{hint}. Repair the file, or give --on-error skip to leave such "
                "records out"
            )
        skipped.append({"file": piece.source.name, word: line, "reason": reason})
    return skipped
