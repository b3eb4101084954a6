"""The output folder, local or remote. A file appears under its name only when it is whole."""

import errno
import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import filelock
import xxhash

from ._settings import CorpusError
from ._source import display_name, is_local, locate

MANIFEST = "manifest.json"
SKIPPED = "skipped.jsonl"
#: Holds what a resumed run needs, and goes away at the end.
UNFINISHED = ".unfinished"
#: The manifest's first half, written before any shard.
PLAN = f"{UNFINISHED}/plan.json"

_OUTPUT_NAME = re.compile(r"\d{7}-\d{5}\.[a-z.]+|manifest\.json|skipped\.jsonl")


def shard_name(unit: int, part: int) -> str:
    if part >= 10**5:
        raise CorpusError("a unit has too many shards: raise --shard-tokens or lower --unit-bytes")
    return f"{unit:07}-{part:05}"


def sync(path: Path) -> None:
    """Waits until a file is on the disk. Some file systems only now say that they are full."""
    with open(path, "rb+") as file:
        os.fsync(file.fileno())


def describe_file(path: Path) -> dict[str, Any]:
    """A file's entry in the manifest."""
    checksum = xxhash.xxh3_128()
    buffer = memoryview(bytearray(1 << 18))
    with open(path, "rb", buffering=0) as file:
        while length := file.readinto(buffer):
            checksum.update(buffer[:length])
        return {"name": path.name, "bytes": file.tell(), "xxh128": checksum.hexdigest()}


class Folder:
    def __init__(self, url: str | os.PathLike[str]) -> None:
        self.fs, path = locate(url)
        self.path = path.rstrip("/")
        self.name = display_name(self.fs, self.path)

    def is_output(self, name: str) -> bool:
        """Whether a full path is one that a job writes here."""
        parent, _, base = name.rpartition("/")
        return parent == self.name and bool(_OUTPUT_NAME.fullmatch(base))

    def outputs(self) -> list[str]:
        """The names of the files here that a job may have written."""
        self.fs.invalidate_cache()
        paths = self.fs.ls(self.path, detail=False) if self.fs.isdir(self.path) else []
        names = (path.rpartition("/")[2] for path in paths)
        return sorted(filter(_OUTPUT_NAME.fullmatch, names))

    def in_use(self) -> CorpusError:
        return CorpusError(f"another job is writing to {self.name}: wait, or use another --out")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system holds the lock, and lets go of it however the process ends."""
        path = self._at(f"{UNFINISHED}/lock")
        if not is_local(self.fs):
            # An object store has no locks, so this keeps out only the jobs of this machine.
            name = f"brisktok-{xxhash.xxh3_64_hexdigest(self.name.encode())}.lock"
            path = os.path.join(tempfile.gettempdir(), name)
        lock = filelock.FileLock(path)
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise self.in_use() from None
        try:
            yield
        finally:
            lock.release()
            if not self.exists(PLAN):
                self.remove(UNFINISHED)

    def holds(self, file: dict[str, Any]) -> bool:
        """Whether a file that the manifest describes is here, at its full size."""
        try:
            return bool(self.fs.size(self._at(file["name"])) == file["bytes"])
        except FileNotFoundError:
            return False

    def exists(self, name: str) -> bool:
        self.fs.invalidate_cache()
        return bool(self.fs.exists(self._at(name)))

    def open(self, name: str) -> IO[bytes]:
        file: IO[bytes] = self.fs.open(self._at(name), "rb")
        return file

    def read_json(self, name: str) -> Any:
        """None if there is no such file."""
        try:
            return json.loads(self.fs.cat_file(self._at(name)))
        except FileNotFoundError:
            return None
        except ValueError as error:
            raise CorpusError(f"{self.name}/{name} is not valid JSON: {error}") from None

    def write_json(self, name: str, value: Any) -> None:
        with self.workspace() as workspace:
            with open(workspace / "json", "w", encoding="ascii", newline="\n") as file:
                json.dump(value, file, indent=1)
                file.write("\n")
            self.publish(workspace / "json", name)

    def remove(self, name: str) -> None:
        if self.exists(name):
            # Two runs that find the job finished may both tidy up.
            with suppress(FileNotFoundError):
                self.fs.rm(self._at(name), recursive=True)

    def make(self, name: str) -> None:
        self.fs.makedirs(self._at(name), exist_ok=True)

    @contextmanager
    def workspace(self) -> Iterator[Path]:
        """A local folder for files in the making. No two tries at a unit ever share one."""
        parent = self._at(f"{UNFINISHED}/partial") if is_local(self.fs) else None
        try:
            with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as path:
                yield Path(path)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            reason = f"{os.strerror(error.errno)} (make room, and the same job will resume)"
            raise OSError(error.errno, reason, parent or tempfile.gettempdir()) from None

    def publish(self, path: Path, name: str) -> None:
        """Moves a finished file out of a workspace."""
        if is_local(self.fs):
            sync(path)
            os.replace(path, self._at(name))
        else:
            partial = self._at(f"{UNFINISHED}/partial/{path.parent.name}-{path.name}")
            self.fs.put_file(str(path), partial)
            self.fs.mv(partial, self._at(name))
            path.unlink()

    def _at(self, name: str) -> str:
        return f"{self.path}/{name}"
