"""What `Tokenizer.chunk` gives."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, SupportsIndex

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from ._native import _HeldTexts


class Chunks:
    """The chunks of some texts. `chunks[i]` is a list of the strings of text `i`."""

    __module__ = "brisktok"

    def __init__(
        self,
        texts: list[str] | _HeldTexts,
        spans: NDArray[np.int64],
        counts: NDArray[np.int64],
        starts: NDArray[np.int64],
    ) -> None:
        self._texts = texts
        #: Each chunk's start and end in the characters of its text.
        self.spans = spans
        #: Each chunk's tokens, when it is encoded alone.
        self.counts = counts
        #: Text `i` has the chunks from `starts[i]` up to `starts[i + 1]`.
        self.starts = starts

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: SupportsIndex) -> list[str]:
        row = operator.index(index)
        if not -len(self) <= row < len(self):
            raise IndexError(f"there is no text {row} among {len(self)}")
        row %= len(self)
        spans = self.spans[self.starts[row] : self.starts[row + 1]]
        text = self._texts[row]
        return [text[start:end] for start, end in spans.tolist()]

    def __iter__(self) -> Iterator[list[str]]:
        slices = map(slice, *self.spans.T.tolist())
        for row, (first, last) in enumerate(itertools.pairwise(self.starts.tolist())):
            text = self._texts[row]
            yield [text[span] for span in itertools.islice(slices, last - first)]

    def __reduce__(self) -> tuple[Any, ...]:
        texts = [self._texts[row] for row in range(len(self))]
        return Chunks, (texts, self.spans, self.counts, self.starts)

    def __repr__(self) -> str:
        return f"Chunks(texts={len(self)}, chunks={len(self.counts)})"
