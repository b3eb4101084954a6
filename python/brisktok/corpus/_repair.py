"""After input files were repaired: discarding the work that read what has changed, and no more."""

from collections import defaultdict

import xxhash

from ._batches import Extent
from ._folder import Folder
from ._plan import Unit
from ._receipts import Receipt, discard_receipts, read_receipts
from ._source import Source


def discard_outdated(folder: Folder, units: list[Unit], changed: set[str]) -> None:
    """`changed` has the names of the files."""
    touched = [
        (unit, read_receipts(folder, unit))
        for unit in units
        if any(piece.source.name in changed for piece in unit.pieces)
    ]
    extents: dict[str, list[Extent]] = defaultdict(list)
    for unit, receipts in touched:
        for extent in (extent for receipt in receipts for extent in receipt.extents):
            extents[unit.pieces[extent.piece].source.name].append(extent)
    sources = {piece.source.name: piece.source for unit, _ in touched for piece in unit.pieces}
    intact = {name: _intact_bytes(sources[name], extents[name]) for name in changed}
    for unit, receipts in touched:
        first_piece = kept = 0
        while kept < len(receipts) and _still_holds(receipts[kept], first_piece, unit, intact):
            first_piece = receipts[kept].end.piece
            kept += 1
        discard_receipts(folder, unit, kept)


def _intact_bytes(source: Source, extents: list[Extent]) -> int:
    """How much of the start of a file is known to be as it was read."""
    intact = 0
    with source.open() as (_, file):
        for _, start, stop, checksum in sorted(extents, key=lambda extent: extent.start):
            if start <= intact < stop:
                file.seek(start)
                if xxhash.xxh3_64_hexdigest(file.read(stop - start)) != checksum:
                    break
                intact = stop
    return intact


def _still_holds(receipt: Receipt, first_piece: int, unit: Unit, intact: dict[str, int]) -> bool:
    passed = len(unit.pieces) if receipt.is_last else receipt.end.piece
    for index, piece in enumerate(unit.pieces[first_piece : receipt.reach], first_piece):
        if piece.source.name not in intact:
            continue
        stops = [extent.stop for extent in receipt.extents if extent.piece == index]
        if not stops or max(stops) > intact[piece.source.name]:
            return False
        if index < passed and piece.stop == piece.source.size:
            return False  # The file may go on now.
    return True
