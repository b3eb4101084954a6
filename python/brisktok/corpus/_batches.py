"""Encoding the chunks of a unit, with reading, encoding and the caller's work overlapped."""

from collections import Counter
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
import xxhash
from numpy.typing import NDArray

from .. import _native
from ._chunks import Chunk, read_chunks
from ._places import places_of, skipped_in
from ._plan import Unit
from ._records import Block
from ._settings import Settings
from ._tally import Tally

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


class Extent(NamedTuple):
    """Bytes of a piece's file that were read. It tells whether a repair has left them alone."""

    piece: int
    start: int
    stop: int
    #: Empty if the same bytes would not prove that the records are the same.
    checksum: str


@dataclass(frozen=True)
class Batch:
    start: Cursor
    ids: NDArray[Any]
    #: For each id of a conversation, whether it is the assistant's.
    assistant: NDArray[np.bool_]
    starts: NDArray[Any]
    places: NDArray[Any]
    #: The bad records, with lines and rows counted from the start of their piece.
    skipped: list[dict[str, Any]]
    #: Of the whole chunk, with the documents that `start` says are done.
    tally: Tally
    extent: Extent | None
    #: The piece's lines and the unit's stored bytes that are done after it.
    lines: int
    progress: int


def new_encoder(tokenizer: _native.Tokenizer, settings: Settings) -> _native.CorpusEncoder:
    return _native.CorpusEncoder(
        tokenizer,
        add_special_tokens=settings.add_special_tokens,
        split_special_tokens=settings.split_special_tokens,
        eos_id=settings.eos_id,
        is_version_1=settings.version == 1,
        chat=settings.chat,
    )


def encode_unit(
    encoder: _native.CorpusEncoder, unit: Unit, settings: Settings, start: Cursor
) -> Generator[Batch, None, None]:
    """The documents from `start` on, leaving out those that it says are done."""

    def encode() -> Iterator[Batch]:
        piece, _, lines, to_drop, progress = start
        with closing(_ahead(read_chunks(unit, settings, piece, start.position))) as chunks:
            for chunk in chunks:
                if chunk.piece != piece:
                    piece = chunk.piece
                    lines = 0
                encoded = encoder.encode(chunk.records)
                dropped = min(to_drop, len(encoded.places))
                yield Batch(
                    start=Cursor(piece, chunk.position, lines, dropped, progress),
                    ids=encoded.ids,
                    assistant=encoded.assistant,
                    starts=encoded.starts[dropped:],
                    places=places_of(chunk, encoded.places, lines)[dropped:],
                    skipped=skipped_in(chunk, encoded, lines, unit, settings),
                    tally=_tally(encoded),
                    extent=None if unit.pieces[piece].source.is_table else _extent(chunk),
                    lines=lines + encoded.lines,
                    progress=chunk.progress,
                )
                to_drop -= dropped
                lines += encoded.lines
                progress = chunk.progress

    return _ahead(encode())


def _tally(encoded: "_native._Encoded") -> Tally:
    lengths = Counter(np.diff(encoded.starts).tolist())
    trained = int(np.count_nonzero(encoded.assistant))
    return Tally(encoded.text_bytes, encoded.special_documents, trained, lengths)


def _extent(chunk: Chunk) -> Extent | None:
    block = chunk.records
    if not isinstance(block, Block) or block.separator is None:
        return None
    # A file's last record may lack its separator, and so go on in the repaired file.
    is_closed = block.data.endswith(block.separator[-1].encode(), 0, block.end)
    checksum = xxhash.xxh3_64_hexdigest(memoryview(block.data)[: block.end]) if is_closed else ""
    return Extent(chunk.piece, chunk.position, chunk.position + block.end, checksum)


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
