"""After each shard comes a receipt, which describes it and says where the next one starts.

A run carries on from a unit's last receipt, whichever process or machine wrote it.
"""

from dataclasses import dataclass
from typing import Any

from ._batches import Cursor, Extent
from ._folder import UNFINISHED, Folder, shard_name
from ._plan import Unit
from ._tally import Tally


@dataclass(frozen=True)
class Receipt:
    name: str
    #: Its entry in the manifest. None for a unit without documents.
    shard: dict[str, Any] | None
    #: The records in the file that `skipped_name` names.
    skipped: int
    end: Cursor
    is_last: bool
    tally: Tally
    #: What was read for it.
    extents: list[Extent]
    #: How many of the unit's pieces it and the receipts before it draw on.
    reach: int

    @property
    def skipped_name(self) -> str:
        return f"{UNFINISHED}/{self.name}.skipped"

    def save(self, folder: Folder) -> None:
        folder.write_json(_file(self.name), {**vars(self), "tally": self.tally.to_json()})


def _file(name: str) -> str:
    return f"{UNFINISHED}/{name}.json"


def read_receipts(folder: Folder, unit: Unit) -> list[Receipt]:
    """The unit's receipts, up to the first whose shard is lost."""
    receipts: list[Receipt] = []
    while saved := folder.read_json(_file(shard_name(unit.number, len(receipts)))):
        saved["end"] = Cursor(*saved["end"])
        # Version 1 has none of these.
        saved["tally"] = Tally.from_json(saved.get("tally", {}))
        saved["extents"] = [Extent(*each) for each in saved.get("extents", [])]
        receipt = Receipt(**{"reach": len(unit.pieces), **saved})
        if receipt.shard and not all(map(folder.holds, receipt.shard["files"])):
            break
        receipts.append(receipt)
    return receipts


def discard_receipts(folder: Folder, unit: Unit, first: int) -> None:
    """Removes the unit's receipts from the one numbered `first` on, the last one first."""
    stop = first
    while folder.exists(_file(shard_name(unit.number, stop))):
        stop += 1
    for part in reversed(range(first, stop)):
        folder.remove(_file(shard_name(unit.number, part)))
