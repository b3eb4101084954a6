"""Claiming an output folder: whether what it holds is this job's, and what of that can stay."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest

from . import _manifest
from ._folder import MANIFEST, PLAN, UNFINISHED, Folder
from ._manifest import Manifest
from ._plan import Unit, plan_units
from ._receipts import discard_receipts
from ._repair import discard_outdated
from ._settings import CorpusError, Settings
from ._source import Source


def earlier_job(folder: Folder) -> Manifest | None:
    """The manifest, or else the plan of an unfinished job.

    A plan is a manifest's first half. It also says whether the job has `stopped` at bad input,
    and has the `first_sizes` of the files that were repaired since.
    """
    return _manifest.read(folder, MANIFEST) or _manifest.read(folder, PLAN)


def is_finished(folder: Folder, earlier: Manifest) -> bool:
    return "shards" in earlier and all(map(folder.holds, _manifest.files_of(earlier)))


def check(folder: Folder, earlier: Manifest | None, begun: Manifest) -> None:
    """Refuses a folder that holds the work of another job."""
    if earlier is None:
        if strays := folder.outputs():
            raise CorpusError(
                f"{folder.name}/{strays[0]} is from an unknown job. Use another --out, or delete it"
            )
    elif not _came_to_nothing(folder, earlier) and (change := _change(earlier, begun)):
        raise CorpusError(
            f"{folder.name} holds another job: {change}. Use another --out, or delete that folder"
        )


@contextmanager
def claim(
    folder: Folder,
    earlier: Manifest | None,
    begun: Manifest,
    sources: list[Source],
    settings: Settings,
) -> Iterator[list[Unit]]:
    """Holds a folder that `check` has passed while the job runs, and gives the job's units."""
    is_resumed = earlier and "shards" not in earlier and not _came_to_nothing(folder, earlier)
    kept = earlier if earlier and is_resumed else begun
    pairs = zip(kept["inputs"], begun["inputs"], strict=True)
    repaired = {before["path"]: before["bytes"] for before, now in pairs if before != now}
    first_sizes = repaired | kept.get("first_sizes", {})
    plan = {**begun, "stopped": kept.get("stopped", False), "first_sizes": first_sizes}
    units = plan_units(sources, settings, first_sizes)
    with folder.locked():
        if earlier_job(folder) != earlier:
            raise folder.in_use()
        folder.remove(f"{UNFINISHED}/partial")
        folder.make(f"{UNFINISHED}/partial")
        if repaired:
            discard_outdated(folder, units, set(repaired))
        elif earlier and not is_resumed:
            for unit in units:
                discard_receipts(folder, unit, 0)
        folder.write_json(PLAN, plan)
        folder.remove(MANIFEST)
        try:
            yield units
        except CorpusError:
            folder.write_json(PLAN, {**plan, "stopped": True})
            raise
        folder.remove(PLAN)


def _came_to_nothing(folder: Folder, earlier: Manifest) -> bool:
    """Such as a job with the wrong field. Any other may take its place."""
    return bool(earlier.get("stopped")) and not folder.outputs()


def _change(old: Manifest, new: Manifest) -> str | None:
    if old["tokenizer"]["sha256"] != new["tokenizer"]["sha256"]:
        return "the tokenizer was a different one"
    for name, value in new["options"].items():
        before = old["options"].get(name, getattr(Settings, name))
        # What was done before the first bad record is the same either way.
        if before != value and (name, value) != ("on_error", "skip"):
            return f"the option {name} was {before!r} and is now {value!r}"
    old_paths, new_paths = ({each["path"] for each in side["inputs"]} for side in (old, new))
    for path in sorted(old_paths ^ new_paths):
        return f"the input {path} is {'new' if path in new_paths else 'gone'}"
    # A plan of an earlier release doesn't say why it stopped.
    may_be_repaired = "shards" not in old and old.get("stopped", True)
    for before, now in zip_longest(old["inputs"], new["inputs"]):
        if not before or not now or before["path"] != now["path"]:
            return "the inputs were in another order"
        if before != now and not may_be_repaired:
            return f"the input {now['path']} has changed"
    return None
