"""The shard formats: a writer and a reader for each. No writer's memory grows with its shard."""

import io
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _native
from ._batches import Batch
from ._folder import sync
from ._places import PLACE
from ._settings import CorpusError, Settings, require

Array = NDArray[Any]

MEGATRON_HEADER = struct.Struct("<9sQBQQ")
MEGATRON_TYPES = {"uint16": 8, "int32": 4}
# An array's length is known last, so its header has a fixed size.
NPY_HEADER_BYTES = 128
PARQUET_COLUMN = "input_ids"
# The name that transformers and TRL have for it.
PARQUET_MASK_COLUMN = "assistant_masks"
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


class _NpyFile:
    """A one-dimensional .npy file that is written a part at a time."""

    def __init__(self, file: IO[bytes], dtype: DTypeLike) -> None:
        self._file = file
        self._dtype = np.dtype(dtype)
        file.write(bytes(NPY_HEADER_BYTES))

    def write(self, values: Array) -> None:
        self._file.write(values.astype(self._dtype, copy=False).data)

    def end(self) -> None:
        length = (self._file.tell() - NPY_HEADER_BYTES) // self._dtype.itemsize
        kind = self._dtype.descr if self._dtype.names else self._dtype.str
        start = b"\x93NUMPY\x01\x00" + struct.pack("<H", NPY_HEADER_BYTES - 10)
        fields = f"{{'descr': {kind!r}, 'fortran_order': False, 'shape': ({length},), }}"
        self._file.seek(0)
        self._file.write((start + fields.encode()).ljust(NPY_HEADER_BYTES - 1) + b"\n")


class ShardWriter(ExitStack):
    """Writes one shard. Its bytes don't depend on how the documents are batched."""

    def __init__(self, stem: Path, dtype: str, settings: Settings) -> None:
        super().__init__()
        self.paths: list[Path] = []
        self.documents = self.tokens = self._synced_tokens = 0
        self._stem = stem
        self._dtype = np.dtype(dtype).newbyteorder("<")
        self._is_chat = settings.chat
        self._arrays: list[_NpyFile] = []
        self._syncer = self.enter_context(ThreadPoolExecutor(1))
        self._syncing: Future[None] = Future()
        self._syncing.set_result(None)
        self._begin()
        self._places = self._create_npy("sources", PLACE) if settings.version > 1 else None

    def add(self, batch: Batch, first: int, stop: int) -> None:
        """Adds the batch's documents from `first` up to `stop`."""
        starts = batch.starts[first : stop + 1]
        ids = batch.ids[starts[0] : starts[-1]].view(self._dtype.name)
        if self._is_chat:
            self._write_mask(batch.assistant[starts[0] : starts[-1]])
        self._write(ids.astype(self._dtype, copy=False), starts - starts[0])
        if self._places:
            self._places.write(batch.places[first:stop])
        self.documents += stop - first
        self.tokens += len(ids)
        # Syncing on the way leaves little to wait for once the shard is whole.
        if self.tokens >= self._synced_tokens + SYNC_TOKENS and self._syncing.done():
            self._syncing.result()
            self._syncing = self._syncer.submit(sync, self.paths[0])
            self._synced_tokens = self.tokens

    def finish(self) -> None:
        self._end()
        for array in self._arrays:
            array.end()
        self._syncing.result()
        self.close()

    def _create(self, suffix: str) -> IO[bytes]:
        self.paths.append(Path(f"{self._stem}.{suffix}"))
        return self.enter_context(open(self.paths[-1], "wb+"))

    def _create_npy(self, name: str, dtype: DTypeLike) -> _NpyFile:
        self._arrays.append(_NpyFile(self._create(f"{name}.npy"), dtype))
        return self._arrays[-1]

    def _begin(self) -> None:
        """Creates the format's files, the one with the ids first."""
        raise NotImplementedError

    def _write(self, ids: Array, starts: Array) -> None:
        raise NotImplementedError

    def _write_mask(self, assistant: Array) -> None:
        """Comes before the `_write` of the same tokens."""
        self._mask_file.write(assistant)

    @cached_property
    def _mask_file(self) -> _NpyFile:
        return self._create_npy("assistant", bool)

    def _end(self) -> None:
        pass


class ShardReader(ABC):
    """Reads one shard from mapped files, and keeps none of them open."""

    def __init__(self, stem: Path, dtype: str) -> None:
        self._stem = stem
        self._dtype = np.dtype(dtype).newbyteorder("<")

    @abstractmethod
    def lengths(self) -> Array: ...

    @abstractmethod
    def ids(self, document: int) -> Array: ...

    @abstractmethod
    def assistant(self, document: int) -> Array: ...

    @cached_property
    def places(self) -> Array:
        return self._map_npy("sources", PLACE)

    def _map(self, suffix: str) -> Array:
        return np.asarray(_native.MappedFile(f"{self._stem}.{suffix}"))

    def _map_npy(self, name: str, dtype: DTypeLike) -> Array:
        return self._map(f"{name}.npy")[NPY_HEADER_BYTES:].view(dtype)


class _FlatReader(ShardReader):
    """For the formats that have the ids end to end."""

    _ids: Array

    @abstractmethod
    def _span(self, document: int) -> slice: ...

    def ids(self, document: int) -> Array:
        return self._ids[self._span(document)]

    def assistant(self, document: int) -> Array:
        return self._mask[self._span(document)]

    @cached_property
    def _mask(self) -> Array:
        return self._map_npy("assistant", bool)


class _NpyWriter(ShardWriter):
    def _begin(self) -> None:
        self._ids = self._create_npy("ids", self._dtype)
        self._starts = self._create_npy("starts", "<i8")
        self._starts.write(np.zeros(1))

    def _write(self, ids: Array, starts: Array) -> None:
        self._ids.write(ids)
        self._starts.write(starts[1:] + self.tokens)


class _NpyReader(_FlatReader):
    def __init__(self, stem: Path, dtype: str) -> None:
        super().__init__(stem, dtype)
        self._ids = self._map_npy("ids", self._dtype)
        self._starts = self._map_npy("starts", "<i8")

    def lengths(self) -> Array:
        return np.diff(self._starts)

    def _span(self, document: int) -> slice:
        return slice(self._starts.item(document), self._starts.item(document + 1))


class _MegatronWriter(ShardWriter):
    """The index is a header, each sequence's length, its first byte, and each document's first
    sequence. Here a document is one sequence."""

    def _begin(self) -> None:
        self._ids = self._create("bin")
        self._index = self._create("idx")
        self._index.write(bytes(MEGATRON_HEADER.size))

    def _write(self, ids: Array, starts: Array) -> None:
        self._ids.write(ids.data)
        self._index.write(np.diff(starts).astype("<i4").data)

    def _end(self) -> None:
        first_byte = 0
        for start, stop in self._runs(self.documents):
            self._index.seek(MEGATRON_HEADER.size + 4 * start)
            lengths = np.frombuffer(self._index.read(4 * (stop - start)), "<i4").astype(np.int64)
            sizes = lengths * self._dtype.itemsize
            self._index.seek(0, io.SEEK_END)
            self._index.write((first_byte + np.cumsum(sizes) - sizes).astype("<i8").data)
            first_byte += int(sizes.sum())
        for start, stop in self._runs(self.documents + 1):
            self._index.write(np.arange(start, stop, dtype="<i8").data)
        code = MEGATRON_TYPES[self._dtype.name]
        header = MEGATRON_HEADER.pack(b"MMIDIDX", 1, code, self.documents, self.documents + 1)
        self._index.seek(0)
        self._index.write(header)

    @staticmethod
    def _runs(count: int, step: int = 1 << 18) -> Iterator[tuple[int, int]]:
        return ((start, min(start + step, count)) for start in range(0, count, step))


class _MegatronReader(_FlatReader):
    def __init__(self, stem: Path, dtype: str) -> None:
        super().__init__(stem, dtype)
        self._ids = self._map("bin").view(self._dtype)
        index = self._map("idx")
        count = MEGATRON_HEADER.unpack_from(index.data)[3]
        self._lengths = np.frombuffer(index, "<i4", count, MEGATRON_HEADER.size)
        self._first_bytes = np.frombuffer(index, "<i8", count, MEGATRON_HEADER.size + 4 * count)

    def lengths(self) -> Array:
        return self._lengths

    def _span(self, document: int) -> slice:
        start = self._first_bytes.item(document) // self._dtype.itemsize
        return slice(start, start + self._lengths.item(document))


class _ParquetWriter(ShardWriter):
    def _begin(self) -> None:
        self._arrow = arrow = require("pyarrow", "arrow")
        columns = {PARQUET_COLUMN: arrow.list_(arrow.from_numpy_dtype(self._dtype))}
        if self._is_chat:
            columns[PARQUET_MASK_COLUMN] = arrow.list_(arrow.bool_())
        self._schema = arrow.schema(columns)
        #: What is yet to be written of the mask, which may reach past the group.
        self._masks: list[Array] = []
        parquet = require("pyarrow.parquet", "arrow")
        self._file = self.enter_context(
            parquet.ParquetWriter(self._create("parquet"), self._schema)
        )
        self._begin_group()

    def _begin_group(self) -> None:
        self._ids: list[Array] = []
        self._lengths: list[Array] = []
        self._filled = 0

    def _write_mask(self, assistant: Array) -> None:
        self._masks.append(assistant)

    def _write(self, ids: Array, starts: Array) -> None:
        # A document weighs one more than its tokens, so that empty ones fill a group too.
        weights = starts + np.arange(len(starts))
        while len(starts) > 1:
            count = documents_that_fit(weights, self._filled, PARQUET_GROUP_TOKENS)
            self._ids.append(ids[starts[0] : starts[count]])
            self._lengths.append(np.diff(starts[: count + 1]))
            self._filled += int(weights[count] - weights[0])
            starts = starts[count:]
            weights = weights[count:]
            if len(starts) > 1:
                self._end()

    def _end(self) -> None:
        """Writes a row group."""
        offsets = np.concatenate([[0], *self._lengths]).cumsum().astype(np.int32)
        values = [np.concatenate(self._ids)]
        if self._is_chat:
            mask, *self._masks = np.split(np.concatenate(self._masks), [offsets[-1]])
            values.append(mask)
        columns = [self._arrow.ListArray.from_arrays(offsets, each) for each in values]
        self._file.write_table(self._arrow.table(columns, schema=self._schema))
        self._begin_group()


class _ParquetReader(ShardReader):
    def __init__(self, stem: Path, dtype: str) -> None:
        super().__init__(stem, dtype)
        content = require("pyarrow", "arrow").BufferReader(self._map("parquet"))
        self._file = file = require("pyarrow.parquet", "arrow").ParquetFile(content)
        rows = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
        self._firsts = np.cumsum([0, *rows])

    def lengths(self) -> Array:
        groups = range(self._file.num_row_groups)
        columns = (_row_group(self._file, group)[PARQUET_COLUMN] for group in groups)
        return np.concatenate([np.diff(part.offsets) for each in columns for part in each.chunks])

    def ids(self, document: int) -> Array:
        return self._cell(PARQUET_COLUMN, document)

    def assistant(self, document: int) -> Array:
        return self._cell(PARQUET_MASK_COLUMN, document)

    def _cell(self, column: str, document: int) -> Array:
        group = int(np.searchsorted(self._firsts, document, "right")) - 1
        cell = _row_group(self._file, group)[column][int(document - self._firsts[group])]
        values: Array = cell.values.to_numpy(zero_copy_only=False)
        return values


@lru_cache(maxsize=4)
def _row_group(file: Any, group: int) -> Any:
    return file.read_row_group(group, use_threads=False)


class ShardFormat(NamedTuple):
    writer: type[ShardWriter]
    reader: type[ShardReader]


SHARD_FORMATS = {
    "npy": ShardFormat(_NpyWriter, _NpyReader),
    "megatron": ShardFormat(_MegatronWriter, _MegatronReader),
    "parquet": ShardFormat(_ParquetWriter, _ParquetReader),
}
