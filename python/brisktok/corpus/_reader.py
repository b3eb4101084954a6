"""Reading the output of a job, whole or in part."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from .. import _native
from ._packed import PackedRows
from ._settings import CorpusError
from ._store import Store


class _Split(NamedTuple):
    """One side of a split: the first `held_out` documents of a shuffle, or the others."""

    held_out: int
    seed: int
    is_held_out: bool


class Shards:
    """The documents in a finished job's folder. `shards[i]` is the ids of document `i`.

    The arrays are read-only views of memory-mapped files, except that Parquet is decoded a row
    group at a time. A slice gives another `Shards`, and copies nothing. Pickling keeps only the
    path and how the documents were chosen, so it can be handed to data-loader workers.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._store = Store(path)
        #: The content of manifest.json.
        self.manifest: dict[str, Any] = self._store.manifest
        self._documents: range | NDArray[Any] = range(len(self._store))
        self._choices: tuple[slice | _Split, ...] = ()

    def __len__(self) -> int:
        return len(self._documents)

    @overload
    def __getitem__(self, index: int) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, index: slice) -> Shards: ...
    def __getitem__(self, index: int | slice) -> NDArray[Any] | Shards:
        if isinstance(index, slice):
            return self._chosen(index)
        return self._store.ids(self._number(index))

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return map(self._store.ids, map(int, self._documents))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._store.path,), self._choices or None

    def __setstate__(self, choices: tuple[slice | _Split, ...]) -> None:
        for choice in choices:
            self._choose(choice)

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        """The tokens in each document."""
        lengths = self._lengths().astype(np.int64)
        lengths.flags.writeable = False
        return lengths

    def assistant(self, index: int) -> NDArray[np.bool_]:
        """For each id of a conversation, whether the model would have generated it."""
        return self._store.assistant(self._number(index))

    def source(self, index: int) -> tuple[str, int]:
        """The file that a document came from, and its line or row there, counted from 1."""
        return self._store.source(self._number(index))

    def split(self, fraction: float, seed: int = 0) -> tuple[Shards, Shards]:
        """The documents to train on, and a random `fraction` of them that is held out.

        Both keep their order. Neither is empty, unless the fraction is 0 or 1 or there is only one.
        """
        if not 0 <= fraction <= 1:
            raise CorpusError(f"fraction is {fraction!r}, but must be from 0 to 1")
        count = round(fraction * len(self))
        if 0 < fraction < 1:
            count = min(max(count, 1), max(len(self) - 1, 0))
        train, held_out = (self._chosen(_Split(count, _seed(seed), side)) for side in (False, True))
        return train, held_out

    def packed(self, length: int, seed: int = 0, whole_documents: bool | None = None) -> PackedRows:
        """The documents, shuffled by `seed`, as rows of `length` tokens for a training loop.

        They run end to end, and a last row that isn't full is left out. With `whole_documents`
        they are packed by best fit and padded, and only those longer than a row are cut. That is
        the default for conversations.
        """
        is_whole = self._store.is_chat if whole_documents is None else bool(whole_documents)
        return PackedRows(self, operator.index(length), _seed(seed), is_whole)

    def verify(self) -> None:
        """Reads every file, and raises `CorpusError` at the first whose checksum is wrong."""
        self._store.verify()

    def _number(self, index: int) -> int:
        """A document's number in the whole folder."""
        index = operator.index(index)
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no document {index} among {len(self)}")
        return int(self._documents[index])

    def _lengths(self) -> NDArray[np.uint32]:
        lengths = self._store.lengths()
        if isinstance(documents := self._documents, range):
            return lengths[documents.start :: documents.step][: len(documents)]
        return lengths.take(documents)

    def _chosen(self, choice: slice | _Split) -> Shards:
        part = object.__new__(type(self))
        vars(part).update(vars(self))
        vars(part).pop("lengths", None)
        part._choose(choice)
        return part

    def _choose(self, choice: slice | _Split) -> None:
        self._choices += (choice,)
        documents = self._documents
        if isinstance(choice, slice):
            self._documents = documents[choice]
            return
        order = _native.shuffled(len(documents), choice.seed)
        is_held_out = np.zeros(len(documents), bool)
        is_held_out[order[: choice.held_out]] = True
        if isinstance(documents, range):
            documents = np.arange(documents.start, documents.stop, documents.step)
        number_type = np.min_scalar_type(len(self._store))
        self._documents = documents[is_held_out == choice.is_held_out].astype(number_type)


def _seed(seed: int) -> int:
    return operator.index(seed) % (1 << 64)
