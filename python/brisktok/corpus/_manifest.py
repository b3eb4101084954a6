"""manifest.json: what a job is, so that no other is mixed in, and at the end what it made."""

import json
from dataclasses import asdict
from itertools import zip_longest
from typing import Any

from ._folder import MANIFEST, SKIPPED, UNFINISHED, Folder, describe_file
from ._inputs import Source, Unit
from ._settings import CorpusError, Settings
from ._unit import Receipt

FORMAT, VERSION = "brisktok-corpus", 1
#: The manifest's first half, written before any shard.
PLAN = f"{UNFINISHED}/plan.json"

Manifest = dict[str, Any]


def plan_for(
    tokenizer_hash: str, settings: Settings, dtype: str, sources: list[Source]
) -> Manifest:
    return {
        "format": FORMAT,
        "version": VERSION,
        "tokenizer": {"sha256": tokenizer_hash},
        "options": asdict(settings),
        "dtype": dtype,
        "inputs": [
            {"path": each.name, "bytes": each.size, "stamp": each.stamp} for each in sources
        ],
    }


def read(folder: Folder, name: str) -> Manifest | None:
    manifest = folder.read_json(name)
    if manifest is None:
        return None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise CorpusError(f"{folder.name}/{name} was not written by a brisktok corpus job")
    if manifest.get("version") != VERSION:
        found = manifest.get("version")
        raise CorpusError(f"{folder.name}/{name} has format version {found}: upgrade brisktok")
    return manifest


def files_of(manifest: Manifest) -> list[dict[str, Any]]:
    return [file for part in [*manifest["shards"], manifest["skipped"]] for file in part["files"]]


def begin(folder: Folder, plan: Manifest) -> Manifest | None:
    """Claims the folder for this job. Returns the manifest if the job is finished already."""
    finished = read(folder, MANIFEST)
    earlier = finished or read(folder, PLAN)
    if earlier and (change := _change(earlier, plan)):
        raise CorpusError(
            f"{folder.name} holds another job: {change}. Use another --out, or delete that folder"
        )
    if not earlier and (strays := folder.outputs()):
        raise CorpusError(f"{strays[0]} is from an unknown job. Use another --out, or delete it")
    if finished and all(map(folder.holds, files_of(finished))):
        folder.remove(UNFINISHED)
        return finished
    folder.remove(f"{UNFINISHED}/partial")
    folder.make(f"{UNFINISHED}/partial")
    folder.write_json(PLAN, plan)
    folder.remove(MANIFEST)
    return None


def _change(old: Manifest, new: Manifest) -> str | None:
    if old["tokenizer"] != new["tokenizer"]:
        return "the tokenizer was a different one"
    for name, value in new["options"].items():
        if (before := old["options"].get(name)) != value:
            return f"the option {name} was {before!r} and is now {value!r}"
    old_paths, new_paths = ({each["path"] for each in side["inputs"]} for side in (old, new))
    for path in sorted(old_paths ^ new_paths):
        return f"the input {path} is {'new' if path in new_paths else 'gone'}"
    for before, now in zip_longest(old["inputs"], new["inputs"]):
        if not before or not now or before["path"] != now["path"]:
            return "the inputs were in another order"
        if before != now:
            return f"the input {now['path']} has changed"
    return None


def finish(
    folder: Folder, plan: Manifest, units: list[Unit], receipts: list[list[Receipt]]
) -> Manifest:
    shards = [receipt.shard for unit in receipts for receipt in unit if receipt.shard]
    skipped = sum(receipt.skipped for unit in receipts for receipt in unit)
    skipped_files = [_merge_skipped(folder, units, receipts)] if skipped else []
    manifest = {
        **plan,
        "documents": sum(shard["documents"] for shard in shards),
        "tokens": sum(shard["tokens"] for shard in shards),
        "skipped": {"records": skipped, "files": skipped_files},
        "shards": shards,
    }
    folder.write_json(MANIFEST, manifest)
    folder.remove(UNFINISHED)
    return manifest


def _merge_skipped(
    folder: Folder, units: list[Unit], receipts: list[list[Receipt]]
) -> dict[str, Any]:
    """Joins the units' lists of bad records, now counting lines from the start of each file."""
    with folder.workspace() as workspace:
        with open(workspace / SKIPPED, "w", encoding="ascii", newline="\n") as merged:
            lines_before = 0
            for unit, its_receipts in zip(units, receipts, strict=True):
                if unit.pieces[0].start == 0:
                    lines_before = 0
                for name in (each.skipped_name for each in its_receipts if each.skipped):
                    with folder.open(name) as log:
                        for record in map(json.loads, log):
                            record["row" if "row" in record else "line"] += lines_before
                            merged.write(json.dumps(record) + "\n")
                lines_before += its_receipts[-1].end.lines
        described = describe_file(workspace / SKIPPED)
        folder.publish(workspace / SKIPPED, SKIPPED)
    return described
