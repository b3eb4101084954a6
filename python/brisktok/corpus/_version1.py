"""Resuming a job that was begun with version 1 of the manifest. It ends as version 1, too."""

import tempfile
from dataclasses import replace

from .. import _native
from . import _claim
from ._folder import UNFINISHED, Folder
from ._inputs import Found
from ._manifest import Manifest
from ._plan import plan_units
from ._progress import Tracker
from ._receipts import read_receipts
from ._settings import CorpusError, Settings
from ._unit import run_unit

#: The most units that are done again to tell whether a tokenizer is the same.
COMPARED_UNITS = 4


def recorded_settings(earlier: Manifest, settings: Settings, split: bool | None) -> Settings:
    """The default for special tokens in the text has changed, and the job keeps its own."""
    recorded = earlier["options"]["split_special_tokens"]
    return replace(settings, version=1, split_special_tokens=recorded if split is None else split)


def recorded_inputs(earlier: Manifest, found: Found) -> Found:
    """The job read a file as often as it was named, and left out CSV and bzip2."""
    paths = [each["path"] for each in earlier["inputs"]]
    by_name = {source.name: source for source in found.sources}
    recorded = [by_name[path] for path in paths if path in by_name]
    known = set(paths)
    others = [source for source in found.sources if source.name not in known]
    unread = [each.name for each in others if each.format == "csv" or each.compression == "bz2"]
    new = [source for source in others if source.name not in unread]
    return Found(recorded + new, found.ignored + unread)


def check_by_output(
    encoder: _native.CorpusEncoder, folder: Folder, earlier: Manifest, begun: Manifest, found: Found
) -> None:
    """As `_claim.check`, but a tokenizer with another hash passes if it gives the same shards.

    The hash is of the tokenizer as it was loaded, and `load` now heeds more of a model's files.
    """
    _claim.check(folder, earlier | {"tokenizer": begun["tokenizer"]}, begun)
    if earlier["dtype"] != begun["dtype"] or not _gives_same(encoder, folder, earlier, found):
        raise CorpusError(
            f"{folder.name} holds another job: the tokenizer was a different one, or an earlier "
            "brisktok read its folder differently. To go on with the ids that the job began with, "
            "give the vocabulary's own file as the tokenizer. Otherwise use another --out"
        )


def _gives_same(
    encoder: _native.CorpusEncoder, folder: Folder, earlier: Manifest, found: Found
) -> bool:
    settings = Settings(**{**earlier["options"], "on_error": "skip"}, version=1)
    units = plan_units(found.sources, settings)
    made = earlier.get("shards") or [
        receipt.shard for unit in units for receipt in read_receipts(folder, unit) if receipt.shard
    ]
    numbers = sorted({int(shard["name"].partition("-")[0]) for shard in made})
    for number in numbers[:: -(-len(numbers) // COMPARED_UNITS) or 1]:
        if number >= len(units):
            return False
        with tempfile.TemporaryDirectory() as path:
            scratch = Folder(path)
            scratch.make(f"{UNFINISHED}/partial")
            try:
                receipts = run_unit(encoder, settings, scratch, units[number], Tracker(0))
            except CorpusError:
                return False
        again = [receipt.shard for receipt in receipts]
        if any(shard not in again for shard in made if shard["name"].startswith(f"{number:07}")):
            return False
    return True
