"""What is measured, and what it is compared with."""

import dataclasses
import itertools
from typing import NamedTuple

from tests.support import CORPORA, TOKENIZERS

from .engines import OURS, REFERENCE, REFERENCE_1

BEST_PEER = "best peer"


class Trial(NamedTuple):
    """One thing to time. `megabytes` bounds the text; None takes all of it."""

    engine: str = OURS
    task: str = "bulk"
    megabytes: float | None = None
    cores: int = 1
    tokenizer: str = ""
    text: str = ""
    # Suites share no readings, so each ratio comes from engines that were timed side by side.
    suite: str = ""


class Baseline(NamedTuple):
    """A column to compare with."""

    label: str
    trial: Trial


@dataclasses.dataclass(frozen=True)
class Table:
    suite: str
    title: str
    cells: list[tuple[str, str]]
    baselines: list[Baseline]
    ours: Trial = Trial()
    unit: str = "MB/s"

    def trials(self, cell):
        """Ours and then each baseline's, for one tokenizer and text."""
        templates = [self.ours, *(baseline.trial for baseline in self.baselines)]
        fields = {"tokenizer": cell[0], "text": cell[1], "suite": self.suite}
        return [trial._replace(**fields) for trial in templates]


FAMILIES = {
    "byte-level BPE": ("gpt2", "qwen3", "gpt-oss", "llama3", "deepseek-v3"),
    "SentencePiece-style BPE": ("llama2", "gemma3"),
    "WordPiece": ("bert-base-uncased",),
    "Unigram": ("xlm-roberta-base", "t5-small"),
}
GRID = [name for names in FAMILIES.values() for name in names]
ONE_OF_EACH = [names[0] for names in FAMILIES.values()]


def _cells(tokenizers, texts=("english",)):
    return list(itertools.product(tokenizers, texts))


def _against(engine, trial, **changes):
    return Baseline(engine, trial._replace(engine=engine, **changes))


def grid_table(family, tokenizers):
    baselines = [_against(BEST_PEER, Trial()), _against(REFERENCE, Trial(), megabytes=0.5)]
    return Table("grid", f"One core: {family}", _cells(tokenizers, CORPORA), baselines)


def _two_cores(title, trial, cells):
    baselines = [Baseline("one core", trial)]
    return Table("threads", f"Two cores: {title}", cells, baselines, trial._replace(cores=2))


def _duel(suite, title, cells, trial, unit="MB/s", engine=BEST_PEER, **changes):
    return Table(suite, title, cells, [_against(engine, trial, **changes)], trial, unit)


def _own_files(engine, files):
    cells = _cells(files, CORPORA)
    return _duel("own-files", f"{engine}'s own files", cells, Trial(), engine=engine, megabytes=2)


def all_tables(wide=False):
    """`wide` gives the whole grid to the tables that otherwise take one tokenizer of a family."""
    some = GRID if wide else ONE_OF_EACH
    some_texts = CORPORA if wide else ["english", "multilingual"]
    off_grid = [
        ("gpt2+5000-added", "added-tokens"),
        *_cells(some, ["special-tokens", "base64", "minified-code"]),
        *_cells([name for name in TOKENIZERS if name not in GRID and wide], ["mixed"]),
    ]
    requests = Trial(OURS, "first_requests", 4)
    return [
        *(grid_table(family, names) for family, names in FAMILIES.items()),
        _two_cores("a batch", Trial(), _cells(some, some_texts)),
        _two_cores("one long document", Trial(OURS, "document", 20), _cells(some)),
        Table(
            "offsets",
            "With offsets",
            _cells(some, some_texts),
            [Baseline("ids only", Trial())],
            Trial(task="offsets"),
        ),
        _duel(
            "drop-in",
            "`encode_batch`, with ids and offsets read",
            _cells(some),
            Trial(OURS, "drop_in", 4),
            engine=REFERENCE,
            megabytes=1,
        ),
        _duel("calls", "200 characters a call", _cells(GRID), Trial(OURS, "calls", 3), "µs"),
        _duel("decode", "Decoding", _cells(some), Trial(OURS, "decode", 2), "M ids/s"),
        _duel("load", "Load and encode once", _cells(GRID), Trial(OURS, "first_call", 1), "ms"),
        _duel("load", "Load and encode 8 MB", _cells(some), Trial(OURS, "load_to_done", 8), "ms"),
        *(
            _duel("requests", "The first requests", _cells(GRID), requests, unit, REFERENCE_1)
            for unit in ("µs, 99th percentile", "µs, slowest")
        ),
        _duel(
            "memory",
            "Memory after 2 MB of text",
            _cells(GRID, ["mixed"]),
            Trial(OURS, "warm_memory", 2),
            "MB",
            REFERENCE,
        ),
        Table(
            "truncation",
            "1 MB truncated to 512 tokens",
            _cells(some),
            [Baseline("kept part alone", Trial(task="kept_part"))],
            Trial(task="truncated"),
            "µs",
        ),
        _duel("off-grid", "Off the grid", off_grid, Trial(megabytes=4)),
        _own_files("sentencepiece", ["llama2.model", "xlm-roberta.model"]),
        _own_files("tiktoken", ["cl100k.tiktoken", "o200k.tiktoken"]),
    ]
