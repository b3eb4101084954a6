"""Dividing the inputs into units of work."""

from collections.abc import Mapping
from dataclasses import dataclass

from ._settings import CorpusError, Settings
from ._source import Source

# Shard names have seven digits for the unit.
MAX_UNITS = 10**7


@dataclass(frozen=True)
class Piece:
    """The records of a file that begin within a range of its bytes."""

    source: Source
    start: int
    stop: int

    @property
    def size(self) -> int:
        return self.stop - self.start


@dataclass(frozen=True)
class Unit:
    """Consecutive input that one worker turns into shards: whole files, or a piece of one."""

    number: int
    pieces: tuple[Piece, ...]

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self.pieces)


def plan_units(
    sources: list[Source], settings: Settings, first_sizes: Mapping[str, int] | None = None
) -> list[Unit]:
    """Depends on the inputs and the settings alone, so any number of workers agree.

    A file that was repaired is divided by its size in `first_sizes`, so that no unit moves.
    """
    groups: list[list[Piece]] = []
    room = 0
    if sum(source.size for source in sources) // settings.unit_bytes > MAX_UNITS // 4:
        raise CorpusError(f"units of {settings.unit_bytes} bytes are too many: raise --unit-bytes")
    for source in sources:
        size = (first_sizes or {}).get(source.name, source.size)
        parts = -(-size // settings.unit_bytes) if _can_split(source, settings) else 1
        if parts > 1:
            cuts = [min(size * part // parts, source.size) for part in range(parts)]
            cuts.append(source.size)
            groups += ([Piece(source, *cuts[part : part + 2])] for part in range(parts))
            room = 0
            continue
        if room < max(size, 1):
            groups.append([])
            room = settings.unit_bytes
        groups[-1].append(Piece(source, 0, source.size))
        room -= size
    return [Unit(number, tuple(pieces)) for number, pieces in enumerate(groups)]


def _can_split(source: Source, settings: Settings) -> bool:
    if source.format == "text" and settings.document_per != "line":
        return False
    return not source.compression and source.format != "csv"
