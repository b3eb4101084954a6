"""Reading the output of a job."""

import operator
import os
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from . import _manifest
from ._folder import MANIFEST, UNFINISHED, Folder, describe_file
from ._formats import SHARD_FORMATS, ShardReader
from ._inputs import is_local
from ._settings import CorpusError

# Each mapped file takes a descriptor, and some systems give a process only 256.
OPEN_SHARDS = 64


class Shards:
    """The documents in a finished job's folder. `shards[i]` is the ids of document `i`.

    The arrays are read-only views of memory-mapped files, except that Parquet is decoded a row
    group at a time. Pickling keeps only the path, so it can be handed to data-loader workers.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._folder = folder = Folder(path)
        if not is_local(folder.fs):
            raise CorpusError(f"{folder.name} can't be memory-mapped: copy it to a local disk")
        manifest = _manifest.read(folder, MANIFEST)
        if manifest is None:
            hint = ": run its job again to finish it" if folder.exists(UNFINISHED) else ""
            raise CorpusError(f"{folder.name} has no {MANIFEST}{hint}")
        #: The content of manifest.json.
        self.manifest: dict[str, Any] = manifest
        self._firsts = [0, *accumulate(shard["documents"] for shard in manifest["shards"])]
        self._shard = lru_cache(OPEN_SHARDS)(self._open)

    def __len__(self) -> int:
        return self._firsts[-1]

    def __getitem__(self, index: int) -> NDArray[Any]:
        index = operator.index(index)
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no document {index} among {len(self)}")
        index %= len(self)
        shard = bisect_right(self._firsts, index) - 1
        return self._shard(shard)(index - self._firsts[shard])

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return map(self.__getitem__, range(len(self)))

    def __reduce__(self) -> tuple[type["Shards"], tuple[str]]:
        return type(self), (self._folder.path,)

    def verify(self) -> None:
        """Reads every file, and raises `CorpusError` at the first whose checksum is wrong."""
        for file in _manifest.files_of(self.manifest):
            self._check_size(file)
            if describe_file(path := Path(self._folder.path, file["name"])) != file:
                raise CorpusError(f"{path} is damaged: its checksum is not the manifest's")

    def _open(self, number: int) -> ShardReader:
        shard = self.manifest["shards"][number]
        for file in shard["files"]:
            self._check_size(file)
        kind = SHARD_FORMATS[self.manifest["options"]["format"]]
        return kind.read(Path(self._folder.path, shard["name"]), self.manifest["dtype"])

    def _check_size(self, file: dict[str, Any]) -> None:
        if not self._folder.holds(file):
            path = f"{self._folder.name}/{file['name']}"
            raise CorpusError(f"{path} is missing, or is not {file['bytes']} bytes long")
