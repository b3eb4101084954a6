"""Documents as rows of one length, in the form that a training loop takes."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from ._settings import CorpusError

if TYPE_CHECKING:
    from ._reader import Shards

#: The label that PyTorch's loss passes over.
IGNORED = -100
MAX_ROW_TOKENS = 1 << 26


class PackedRows:
    """A map-style dataset. `rows[i]` has the int64 arrays `input_ids`, `position_ids` and `labels`.

    A row is read from the shards when it is asked for. Pickling keeps only how to build the index.
    """

    def __init__(self, shards: Shards, length: int, seed: int, whole_documents: bool) -> None:
        if not 0 < length <= MAX_ROW_TOKENS:
            raise CorpusError(f"length is {length}, but must be from 1 to {MAX_ROW_TOKENS}")
        self._arguments = (shards, length, seed, whole_documents)
        self._store = shards._store
        self._documents = shards._documents
        self._index = _native.RowIndex(shards._lengths(), length, seed, whole_documents)
        self._positions = np.arange(length, dtype=np.int64)
        self._pad_id = shards.manifest["options"]["eos_id"] or 0

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, index: int) -> dict[str, NDArray[np.int64]]:
        index = operator.index(index)
        count = len(self._index)
        if not -count <= index < count:
            raise IndexError(f"there is no row {index} among {count}")
        input_ids = np.empty_like(self._positions)
        position_ids = np.empty_like(self._positions)
        labels = np.empty_like(self._positions)
        filled = 0
        for chosen, start, stop in self._index.segments(index % count):
            document = int(self._documents[chosen])
            end = filled + stop - start
            input_ids[filled:end] = self._store.ids(document)[start:stop]
            position_ids[filled:end] = self._positions[: stop - start]
            labels[filled:end] = input_ids[filled:end]
            if self._store.is_chat:
                labels[filled:end][~self._store.assistant(document)[start:stop]] = IGNORED
            # A label is predicted from the token before it, which here is another document's.
            labels[filled] = IGNORED
            filled = end
        if padding := len(labels) - filled:
            input_ids[filled:] = self._pad_id
            position_ids[filled:] = self._positions[:padding]
            labels[filled:] = IGNORED
        return {"input_ids": input_ids, "position_ids": position_ids, "labels": labels}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments
