"""The figures of a job, added up from batch to shard to whole."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

PERCENTILES = (0, 5, 25, 50, 75, 95, 99, 100)


@dataclass
class Tally:
    text_bytes: int = 0
    special_documents: int = 0
    assistant_tokens: int = 0
    #: How many documents have each length. There are few distinct ones, however large the corpus.
    lengths: Counter[int] = field(default_factory=Counter)

    def add(self, other: "Tally") -> None:
        self.text_bytes += other.text_bytes
        self.special_documents += other.special_documents
        self.assistant_tokens += other.assistant_tokens
        self.lengths.update(other.lengths)

    @property
    def documents(self) -> int:
        return self.lengths.total()

    @property
    def tokens(self) -> int:
        return sum(length * count for length, count in self.lengths.items())

    def statistics(self) -> dict[str, Any]:
        """What the manifest keeps."""
        lengths = sorted(self.lengths)
        reached = np.cumsum([self.lengths[length] for length in lengths])
        # By nearest rank, so each is the length of some document.
        percentiles = {
            str(share): lengths[np.searchsorted(reached, -(-share * self.documents // 100))]
            for share in (PERCENTILES if lengths else ())
        }
        return {**vars(self), "lengths": percentiles}

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "lengths": {str(key): value for key, value in self.lengths.items()}}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Tally":
        lengths = Counter({int(key): value for key, value in saved.get("lengths", {}).items()})
        return cls(**{**saved, "lengths": lengths})
