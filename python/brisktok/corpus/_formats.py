"""The shard formats: a writer and a reader for each. No writer's memory grows with its shard."""

import struct
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ._folder import sync
from ._settings import CorpusError, require

Array = NDArray[Any]
#: Gives a shard's document by its number.
ShardReader = Callable[[int], Array]

MEGATRON_HEADER = struct.Struct("<9sQBQQ")
MEGATRON_TYPES = {"uint16": 8, "int32": 4}
PARQUET_COLUMN = "input_ids"
PARQUET_GROUP_TOKENS = 1 << 21
SYNC_TOKENS = 1 << 21


def dtype_for(format: str, largest_id: int) -> str:
    if largest_id < 1 << 16:
        return "uint16"
    if format != "megatron":
        return "uint32"
    if largest_id >= 1 << 31:
        raise CorpusError(f"the id {largest_id} doesn't fit Megatron's int32: use another --format")
    return "int32"


def documents_that_fit(starts: Array, filled: int, limit: int) -> int:
    """How many more documents go where `filled` of `limit` tokens are taken.

    Documents are never cut, so one that is over the limit by itself is the only one with tokens.
    """
    room = limit - filled
    if not filled:
        first = int(np.searchsorted(starts, starts[0], "right"))
        room = max(room, int(starts[min(first, len(starts) - 1)] - starts[0]))
    return int(np.searchsorted(starts, starts[0] + max(room, 0), "right")) - 1


class ShardFormat(ExitStack):
    """An instance writes one shard. Its bytes don't depend on how the documents are batched."""

    SUFFIXES: tuple[str, ...]

    def __init__(self, stem: Path, dtype: str) -> None:
        super().__init__()
        self.paths = [Path(f"{stem}{suffix}") for suffix in self.SUFFIXES]
        self.dtype = np.dtype(dtype).newbyteorder("<")
        self.documents = self.tokens = self._synced_tokens = 0
        self._syncer = self.enter_context(ThreadPoolExecutor(1))
        self._syncing: Future[None] = Future()
        self._syncing.set_result(None)

    def add(self, ids: Array, starts: Array) -> None:
        """Adds the documents `ids[starts[i]:starts[i + 1]]`."""
        ids = ids[starts[0] : starts[-1]].view(self.dtype.name)
        self._write(ids.astype(self.dtype, copy=False), starts - starts[0])
        self.documents += len(starts) - 1
        self.tokens += len(ids)
        # Syncing on the way leaves little to wait for once the shard is whole.
        if self.tokens >= self._synced_tokens + SYNC_TOKENS and self._syncing.done():
            self._syncing.result()
            self._syncing = self._syncer.submit(sync, self.paths[0])
            self._synced_tokens = self.tokens

    def finish(self) -> None:
        self._end()
        self._syncing.result()
        self.close()

    def _create(self, path: Path) -> IO[bytes]:
        return self.enter_context(open(path, "wb+"))

    def _write(self, ids: Array, starts: Array) -> None:
        raise NotImplementedError

    def _end(self) -> None:
        raise NotImplementedError

    @classmethod
    def read(cls, stem: Path, dtype: str) -> ShardReader:
        raise NotImplementedError


class Npy(ShardFormat):
    SUFFIXES = (".ids.npy", ".starts.npy")
    # The length is known last, so the header has a fixed size.
    HEADER_BYTES = 128

    def __init__(self, stem: Path, dtype: str) -> None:
        super().__init__(stem, dtype)
        self._ids, self._starts = map(self._create, self.paths)
        self._ids.write(bytes(self.HEADER_BYTES))
        self._starts.write(bytes(self.HEADER_BYTES + 8))

    def _write(self, ids: Array, starts: Array) -> None:
        self._ids.write(ids.data)
        self._starts.write((starts[1:] + self.tokens).astype("<i8", copy=False).data)

    def _end(self) -> None:
        arrays = (self._ids, self.dtype.str, self.tokens), (self._starts, "<i8", self.documents + 1)
        for file, kind, length in arrays:
            start = b"\x93NUMPY\x01\x00" + struct.pack("<H", self.HEADER_BYTES - 10)
            fields = f"{{'descr': '{kind}', 'fortran_order': False, 'shape': ({length},), }}"
            file.seek(0)
            file.write((start + fields.encode()).ljust(self.HEADER_BYTES - 1) + b"\n")

    @classmethod
    def read(cls, stem: Path, dtype: str) -> ShardReader:
        ids, starts = (np.asarray(np.load(f"{stem}{end}", mmap_mode="r")) for end in cls.SUFFIXES)
        return lambda i: ids[starts[i] : starts[i + 1]]


class Megatron(ShardFormat):
    """The index is a header, each sequence's length, its first byte, and each document's first
    sequence. Here a document is one sequence."""

    SUFFIXES = (".bin", ".idx")

    def __init__(self, stem: Path, dtype: str) -> None:
        super().__init__(stem, dtype)
        self._ids, self._index = map(self._create, self.paths)
        self._index.write(bytes(MEGATRON_HEADER.size))

    def _write(self, ids: Array, starts: Array) -> None:
        self._ids.write(ids.data)
        self._index.write(np.diff(starts).astype("<i4").data)

    def _end(self) -> None:
        first_byte = 0
        for start, stop in self._runs(self.documents):
            self._index.seek(MEGATRON_HEADER.size + 4 * start)
            lengths = np.frombuffer(self._index.read(4 * (stop - start)), "<i4").astype(np.int64)
            sizes = lengths * self.dtype.itemsize
            self._index.seek(0, 2)
            self._index.write((first_byte + np.cumsum(sizes) - sizes).astype("<i8").data)
            first_byte += int(sizes.sum())
        for start, stop in self._runs(self.documents + 1):
            self._index.write(np.arange(start, stop, dtype="<i8").data)
        code, count = MEGATRON_TYPES[self.dtype.name], self.documents
        self._index.seek(0)
        self._index.write(MEGATRON_HEADER.pack(b"MMIDIDX", 1, code, count, count + 1))

    @staticmethod
    def _runs(count: int, step: int = 1 << 18) -> Iterator[tuple[int, int]]:
        return ((start, min(start + step, count)) for start in range(0, count, step))

    @classmethod
    def read(cls, stem: Path, dtype: str) -> ShardReader:
        data, index = (_map(Path(f"{stem}{suffix}")) for suffix in cls.SUFFIXES)
        count = MEGATRON_HEADER.unpack_from(index.data)[3]
        lengths = np.frombuffer(index, "<i4", count, MEGATRON_HEADER.size)
        first_bytes = np.frombuffer(index, "<i8", count, MEGATRON_HEADER.size + lengths.nbytes)
        kind = np.dtype(dtype).newbyteorder("<")
        return lambda i: np.frombuffer(data, kind, lengths[i], first_bytes[i])


def _map(path: Path) -> Array:
    # An empty file can't be mapped.
    return np.memmap(path, mode="r") if path.stat().st_size else np.empty(0, np.uint8)


class Parquet(ShardFormat):
    SUFFIXES = (".parquet",)

    def __init__(self, stem: Path, dtype: str) -> None:
        super().__init__(stem, dtype)
        self._arrow = arrow = require("pyarrow", "arrow")
        self._schema = arrow.schema({PARQUET_COLUMN: arrow.list_(arrow.from_numpy_dtype(dtype))})
        parquet = require("pyarrow.parquet", "arrow")
        file = self._create(self.paths[0])
        self._file = self.enter_context(parquet.ParquetWriter(file, self._schema))
        self._ids: list[Array] = []
        self._lengths: list[Array] = []
        self._filled = 0

    def _write(self, ids: Array, starts: Array) -> None:
        # A document weighs one more than its tokens, so that empty ones fill a group too.
        weights = starts + np.arange(len(starts))
        while len(starts) > 1:
            count = documents_that_fit(weights, self._filled, PARQUET_GROUP_TOKENS)
            self._ids.append(ids[starts[0] : starts[count]])
            self._lengths.append(np.diff(starts[: count + 1]))
            self._filled += int(weights[count] - weights[0])
            starts, weights = starts[count:], weights[count:]
            if len(starts) > 1:
                self._end()

    def _end(self) -> None:
        """Writes a row group."""
        offsets = np.concatenate([[0], *self._lengths]).cumsum().astype(np.int32)
        column = self._arrow.ListArray.from_arrays(offsets, np.concatenate(self._ids))
        self._file.write_table(self._arrow.table([column], schema=self._schema))
        self._ids, self._lengths, self._filled = [], [], 0

    @classmethod
    def read(cls, stem: Path, dtype: str) -> ShardReader:
        file = require("pyarrow.parquet", "arrow").ParquetFile(f"{stem}.parquet", memory_map=True)
        groups = range(file.num_row_groups)
        firsts = np.cumsum([0, *(file.metadata.row_group(group).num_rows for group in groups)])

        def document(i: int) -> Array:
            group = int(np.searchsorted(firsts, i, "right")) - 1
            ids: Array = _row_group(file, group)[int(i - firsts[group])].values.to_numpy()
            return ids

        return document


@lru_cache(maxsize=4)
def _row_group(file: Any, group: int) -> Any:
    return file.read_row_group(group, [PARQUET_COLUMN], use_threads=False).column(0)


SHARD_FORMATS: dict[str, type[ShardFormat]] = {"npy": Npy, "megatron": Megatron, "parquet": Parquet}
