"""Corpus jobs: files in, training shards out. See docs/corpus.md."""

from ._job import count, tokenize
from ._packed import PackedRows
from ._progress import Progress
from ._reader import Shards
from ._settings import CorpusError
from ._summary import Summary

__all__ = ["CorpusError", "PackedRows", "Progress", "Shards", "Summary", "count", "tokenize"]
