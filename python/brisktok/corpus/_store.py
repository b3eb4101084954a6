"""The documents in a finished job's folder, by their numbers."""

import os
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _manifest
from ._folder import MANIFEST, UNFINISHED, Folder, describe_file
from ._formats import SHARD_FORMATS, ShardReader
from ._settings import CorpusError
from ._source import is_local

# A shard has up to four maps, and Linux gives a process 65,530.
MAPPED_SHARDS = 1 << 13


class Store:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._folder = folder = Folder(path)
        if not is_local(folder.fs):
            raise CorpusError(f"{folder.name} can't be memory-mapped: copy it to a local disk")
        manifest = _manifest.read(folder, MANIFEST)
        if manifest is None:
            hint = ": run its job again to finish it" if folder.exists(UNFINISHED) else ""
            raise CorpusError(f"{folder.name} has no {MANIFEST}{hint}")
        self.path = folder.path
        self.manifest = manifest
        self.is_chat: bool = manifest["options"].get("chat", False)
        self._firsts = [0, *accumulate(shard["documents"] for shard in manifest["shards"])]
        self._shard = lru_cache(MAPPED_SHARDS)(self._open)

    def __len__(self) -> int:
        return self._firsts[-1]

    def ids(self, document: int) -> NDArray[Any]:
        number = bisect_right(self._firsts, document) - 1
        return self._shard(number).ids(document - self._firsts[number])

    def assistant(self, document: int) -> NDArray[np.bool_]:
        if not self.is_chat:
            raise CorpusError(f"{self.path} has no assistant masks: its job had no --chat")
        number = bisect_right(self._firsts, document) - 1
        return self._shard(number).assistant(document - self._firsts[number])

    def source(self, document: int) -> tuple[str, int]:
        if self.manifest["version"] == 1:
            raise CorpusError(
                f"{self.path} has version 1 of the manifest, which doesn't record where documents "
                "came from: run its job again with another --out"
            )
        number = bisect_right(self._firsts, document) - 1
        origin = self.manifest["shards"][number]["origin"]
        input, line = self._shard(number).places.item(document - self._firsts[number])
        return self.manifest["inputs"][origin["input"] + input]["path"], origin["line"] + line

    def lengths(self) -> NDArray[np.uint32]:
        lengths = np.empty(len(self), np.uint32)
        for number, first in enumerate(self._firsts[:-1]):
            # Opened anew, so that the pages that this touches are let go.
            lengths[first : self._firsts[number + 1]] = self._open(number).lengths()
        return lengths

    def verify(self) -> None:
        for file in _manifest.files_of(self.manifest):
            self._check_size(file)
            if describe_file(path := Path(self.path, file["name"])) != file:
                raise CorpusError(f"{path} is damaged: its checksum is not the manifest's")

    def _open(self, number: int) -> ShardReader:
        shard = self.manifest["shards"][number]
        for file in shard["files"]:
            self._check_size(file)
        reader = SHARD_FORMATS[self.manifest["options"]["format"]].reader
        return reader(Path(self.path, shard["name"]), self.manifest["dtype"])

    def _check_size(self, file: dict[str, Any]) -> None:
        if not self._folder.holds(file):
            path = f"{self._folder.name}/{file['name']}"
            raise CorpusError(f"{path} is missing, or is not {file['bytes']} bytes long")
