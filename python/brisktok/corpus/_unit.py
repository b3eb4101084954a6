"""Turning one unit of work into shards.

After each shard comes a receipt, which describes it and says where the next one starts. A run
carries on from the last receipt, whichever process or machine wrote it.
"""

import json
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import _native
from ._batches import Batch, Cursor, encode_unit
from ._folder import UNFINISHED, Folder, describe_file, shard_name
from ._formats import SHARD_FORMATS, ShardFormat, documents_that_fit, dtype_for
from ._inputs import Unit
from ._progress import Tracker
from ._settings import Settings


@dataclass(frozen=True)
class Receipt:
    name: str
    #: Its entry in the manifest. None for a unit without documents.
    shard: dict[str, Any] | None
    #: The records in the file that `skipped_name` names.
    skipped: int
    end: Cursor
    is_last: bool

    @property
    def skipped_name(self) -> str:
        return f"{UNFINISHED}/{self.name}.skipped"


def new_encoder(
    tokenizer: _native.Tokenizer, settings: Settings, keep_ids: bool = True
) -> _native.CorpusEncoder:
    flags = settings.add_special_tokens, settings.split_special_tokens
    return _native.CorpusEncoder(tokenizer, *flags, settings.eos_id, keep_ids)


def run_unit(
    encoder: _native.CorpusEncoder, settings: Settings, folder: Folder, unit: Unit, tracker: Tracker
) -> list[Receipt]:
    """Does what is left of a unit, and returns all of its receipts."""
    receipts = _earlier_receipts(folder, unit)
    start = receipts[-1].end if receipts else Cursor()
    tracker.advance(start.progress, resumed=start.progress)
    if receipts and receipts[-1].is_last:
        return receipts
    lines, progress = start.lines, start.progress
    dtype = dtype_for(settings.format, encoder.largest_id)
    with (
        folder.workspace() as workspace,
        _Output(folder, workspace, settings, dtype, unit, receipts) as output,
        closing(encode_unit(encoder, unit, settings, start)) as batches,
    ):
        for batch in batches:
            output.add(batch)
            tracker.advance(batch.progress - progress)
            lines, progress = batch.lines, batch.progress
        output.end_shard(Cursor(lines=lines, progress=unit.size), is_last=True)
    tracker.advance(unit.size - progress)
    return receipts


def _earlier_receipts(folder: Folder, unit: Unit) -> list[Receipt]:
    receipts: list[Receipt] = []
    while saved := folder.read_json(f"{UNFINISHED}/{shard_name(unit.number, len(receipts))}.json"):
        receipt = Receipt(**{**saved, "end": Cursor(*saved["end"])})
        if receipt.shard and not all(map(folder.holds, receipt.shard["files"])):
            break
        receipts.append(receipt)
    return receipts


class _Output(ExitStack):
    """The shard being written, and the bad records met since the last receipt."""

    def __init__(
        self,
        folder: Folder,
        workspace: Path,
        settings: Settings,
        dtype: str,
        unit: Unit,
        receipts: list[Receipt],
    ) -> None:
        super().__init__()
        self._folder, self._workspace, self._settings = folder, workspace, settings
        self._dtype, self._unit, self._receipts = dtype, unit, receipts
        self._shard: ShardFormat | None = None
        self._skipped = 0

    @property
    def _name(self) -> str:
        return shard_name(self._unit.number, len(self._receipts))

    def add(self, batch: Batch) -> None:
        starts, done = batch.starts, batch.start.documents
        while len(starts) > 1:
            if self._shard is None:
                kind = SHARD_FORMATS[self._settings.format]
                self._shard = self.enter_context(kind(self._workspace / self._name, self._dtype))
            count = documents_that_fit(starts, self._shard.tokens, self._settings.shard_tokens)
            self._shard.add(batch.ids, starts[: count + 1])
            starts, done = starts[count:], done + count
            if len(starts) > 1:
                self.end_shard(batch.start._replace(documents=done), is_last=False)
        # These come last, as a run that resumes within the batch meets them all again.
        if batch.skipped:
            with open(self._workspace / "skipped", "a", encoding="ascii") as log:
                log.writelines(json.dumps(record) + "\n" for record in batch.skipped)
            self._skipped += len(batch.skipped)

    def end_shard(self, end: Cursor, is_last: bool) -> None:
        entry = None
        if shard := self._shard:
            shard.finish()
            files = [describe_file(path) for path in shard.paths]
            counts = {"documents": shard.documents, "tokens": shard.tokens}
            entry = {"name": self._name, **counts, "files": files}
            for path in shard.paths:
                self._folder.publish(path, path.name)
        receipt = Receipt(self._name, entry, self._skipped, end, is_last)
        if receipt.skipped:
            self._folder.publish(self._workspace / "skipped", receipt.skipped_name)
        self._folder.write_json(f"{UNFINISHED}/{receipt.name}.json", vars(receipt))
        self._receipts.append(receipt)
        self._shard, self._skipped = None, 0
        self.close()
