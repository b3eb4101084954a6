"""manifest.json: what a job is, so that no other is mixed in, and at the end what it made."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import IO, Any

from ._folder import MANIFEST, SKIPPED, Folder, describe_file
from ._inputs import Found
from ._plan import Unit
from ._receipts import Receipt
from ._settings import VERSION, CorpusError, Settings
from ._tally import Tally

FORMAT = "brisktok-corpus"

Manifest = dict[str, Any]


def first_half(tokenizer_hash: str, settings: Settings, dtype: str, found: Found) -> Manifest:
    """What is known before any work is done."""
    options = asdict(settings)
    return {
        "format": FORMAT,
        "version": options.pop("version"),
        "tokenizer": {"sha256": tokenizer_hash},
        "options": options,
        "dtype": dtype,
        "inputs": [
            {"path": each.name, "bytes": each.size, "stamp": each.stamp} for each in found.sources
        ],
        "ignored": found.ignored,
    }


def read(folder: Folder, name: str) -> Manifest | None:
    manifest = folder.read_json(name)
    if manifest is None:
        return None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise CorpusError(f"{folder.name}/{name} was not written by a brisktok corpus job")
    if (version := manifest.get("version")) not in range(1, VERSION + 1):
        raise CorpusError(f"{folder.name}/{name} has format version {version}: upgrade brisktok")
    return manifest


def files_of(manifest: Manifest) -> list[dict[str, Any]]:
    return [file for part in [*manifest["shards"], manifest["skipped"]] for file in part["files"]]


def all_skipped(count: int, first: dict[str, Any]) -> CorpusError:
    word = "row" if "row" in first else "line"
    return CorpusError(
        f"every record is bad, {count:,} in all. The first is {first['file']}, {word} "
        f"{first[word]}: {first['reason']}. See --field and --input-format"
    )


def finish(
    folder: Folder, begun: Manifest, units: list[Unit], receipts: Iterable[list[Receipt]]
) -> Manifest:
    """Takes each unit's receipts as it ends, and then writes the manifest."""
    shards: list[dict[str, Any]] = []
    tally = Tally()
    skipped = first_input = lines_before = 0
    with folder.workspace() as workspace:
        with open(workspace / SKIPPED, "w+", encoding="ascii", newline="\n") as log:
            for unit, its_receipts in zip(units, receipts, strict=True):
                origin = {"input": first_input, "line": lines_before}
                for receipt in its_receipts:
                    if receipt.shard:
                        has_sources = begun["version"] > 1
                        shards.append(receipt.shard | ({"origin": origin} if has_sources else {}))
                    if receipt.skipped:
                        _copy_skipped(folder, receipt, lines_before, log)
                    skipped += receipt.skipped
                    tally.add(receipt.tally)
                following = units[unit.number + 1 : unit.number + 2]
                if following and following[0].pieces[0].start:
                    lines_before += its_receipts[-1].end.lines
                else:
                    first_input += len(unit.pieces)
                    lines_before = 0
            if skipped and not shards:
                log.seek(0)
                raise all_skipped(skipped, json.loads(log.readline()))
        skipped_files = [describe_file(workspace / SKIPPED)] if skipped else []
        if skipped:
            folder.publish(workspace / SKIPPED, SKIPPED)
    manifest = {
        **begun,
        "documents": sum(shard["documents"] for shard in shards),
        "tokens": sum(shard["tokens"] for shard in shards),
        "skipped": {"records": skipped, "files": skipped_files},
        **({"statistics": tally.statistics()} if begun["version"] > 1 else {}),
        "shards": shards,
    }
    # A repaired file may give fewer shards than it did before.
    for name in set(folder.outputs()) - {file["name"] for file in files_of(manifest)}:
        folder.remove(name)
    folder.write_json(MANIFEST, manifest)
    return manifest


def _copy_skipped(folder: Folder, receipt: Receipt, lines_before: int, log: IO[str]) -> None:
    """Appends a receipt's bad records, now counting lines from the start of their file."""
    with folder.open(receipt.skipped_name) as records:
        for record in map(json.loads, records):
            record["row" if "row" in record else "line"] += lines_before
            log.write(json.dumps(record) + "\n")
