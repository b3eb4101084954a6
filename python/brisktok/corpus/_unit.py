"""Turning one unit of work into shards."""

import json
from contextlib import ExitStack, closing
from pathlib import Path

from .. import _native
from ._batches import Batch, Cursor, Extent, encode_unit
from ._folder import Folder, describe_file, shard_name
from ._formats import SHARD_FORMATS, ShardWriter, documents_that_fit, dtype_for
from ._plan import Unit
from ._progress import Tracker
from ._receipts import Receipt, read_receipts
from ._settings import Settings
from ._tally import Tally


def run_unit(
    encoder: _native.CorpusEncoder, settings: Settings, folder: Folder, unit: Unit, tracker: Tracker
) -> list[Receipt]:
    """Does what is left of a unit, and returns all of its receipts."""
    receipts = read_receipts(folder, unit)
    start = receipts[-1].end if receipts else Cursor()
    tracker.advance(start.progress, resumed=start.progress)
    if receipts and receipts[-1].is_last:
        return receipts
    lines = start.lines
    progress = start.progress
    dtype = dtype_for(settings.format, encoder.largest_id)
    with (
        folder.workspace() as workspace,
        _Output(folder, workspace, settings, dtype, unit, receipts) as output,
        closing(encode_unit(encoder, unit, settings, start)) as batches,
    ):
        for batch in batches:
            output.add(batch)
            tracker.advance(batch.progress - progress)
            lines = batch.lines
            progress = batch.progress
        output.end_shard(Cursor(lines=lines, progress=unit.size), len(unit.pieces), is_last=True)
    tracker.advance(unit.size - progress)
    return receipts


class _Output(ExitStack):
    """The shard being written, and what else has been met since the last receipt."""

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
        self._folder = folder
        self._workspace = workspace
        self._settings = settings
        self._dtype = dtype
        self._unit = unit
        self._receipts = receipts
        self._begin_shard()

    def _begin_shard(self) -> None:
        self._name = shard_name(self._unit.number, len(self._receipts))
        self._shard: ShardWriter | None = None
        self._skipped = 0
        self._tally = Tally()
        self._extents: list[Extent] = []

    def add(self, batch: Batch) -> None:
        count = len(batch.places)
        extents = [batch.extent] if batch.extent else []
        self._extents += extents
        done = 0
        while done < count:
            if self._shard is None:
                writer = SHARD_FORMATS[self._settings.format].writer
                stem = self._workspace / self._name
                self._shard = self.enter_context(writer(stem, self._dtype, self._settings))
            limit = self._settings.shard_tokens
            stop = done + documents_that_fit(batch.starts[done:], self._shard.tokens, limit)
            self._shard.add(batch, done, stop)
            done = stop
            if done < count:
                end = batch.start._replace(documents=batch.start.documents + done)
                self.end_shard(end, int(batch.places[done]["input"]) + 1, is_last=False)
                self._extents += extents
        # These come last, as a run that resumes within the batch meets them all again.
        self._tally.add(batch.tally)
        if batch.skipped:
            with open(self._workspace / "skipped", "a", encoding="ascii") as log:
                log.writelines(json.dumps(record) + "\n" for record in batch.skipped)
            self._skipped += len(batch.skipped)

    def end_shard(self, end: Cursor, reach: int, is_last: bool) -> None:
        entry = None
        if shard := self._shard:
            shard.finish()
            paths = sorted(shard.paths)
            files = [describe_file(path) for path in paths]
            counts = {"documents": shard.documents, "tokens": shard.tokens}
            entry = {"name": self._name, **counts, "files": files}
            for path in paths:
                self._folder.publish(path, path.name)
        receipt = Receipt(
            self._name, entry, self._skipped, end, is_last, self._tally, self._extents, reach
        )
        if receipt.skipped:
            self._folder.publish(self._workspace / "skipped", receipt.skipped_name)
        receipt.save(self._folder)
        self._receipts.append(receipt)
        self.close()
        if not is_last:
            self._begin_shard()
