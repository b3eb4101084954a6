"""The inputs' documents as strings, for the commands that want text and not shards."""

from collections.abc import Iterator
from typing import NamedTuple

from .. import _native
from ._chunks import read_chunks
from ._inputs import Inputs, find_sources
from ._places import places_of, skipped_in
from ._plan import Piece, Unit
from ._settings import Settings
from ._source import Source


class Documents(NamedTuple):
    """A few megabytes of documents."""

    texts: list[str]
    #: The input of each, and its line or row there, counted from 1.
    sources: list[tuple[Source, int]]
    #: The bad records among them, as in skipped.jsonl, if the settings say to skip those.
    skipped: list[dict[str, object]]


def read_documents(
    inputs: Inputs, settings: Settings, also: tuple[str, ...] = ()
) -> Iterator[Documents]:
    """Reads as a job does. A file that is asked for by name is plain text if nothing else, and
    so is one that ends with one of `also`."""
    found = find_sources(inputs, settings, unknown_format="text", also=also)
    found.warn()
    unit = Unit(0, tuple(Piece(source, 0, source.size) for source in found.sources))
    piece = lines = 0
    for chunk in read_chunks(unit, settings):
        if chunk.piece != piece:
            piece = chunk.piece
            lines = 0
        read = _native.read_texts(chunk.records)
        places = places_of(chunk, read.places, lines).tolist()
        sources = [(found.sources[index], line) for index, line in places]
        yield Documents(read.texts, sources, skipped_in(chunk, read, lines, unit, settings))
        lines += read.lines
