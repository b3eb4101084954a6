"""Corpus jobs: files in, training shards out. See docs/corpus.md."""

from ._job import Summary, count, tokenize
from ._progress import Progress
from ._reader import Shards
from ._settings import CorpusError

__all__ = ["CorpusError", "Progress", "Shards", "Summary", "count", "tokenize"]
