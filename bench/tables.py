"""What is measured, what it is compared with, and the targets."""

import dataclasses
import itertools
from typing import NamedTuple

from tests.support import CORPORA, TOKENIZERS

from .engines import OURS, REFERENCE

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
    """A column to compare with. `mean` and `floor` are targets for how many times better we are."""

    label: str
    trial: Trial
    mean: float | None = None
    floor: float | None = None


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


# Each family's tokenizers, with its targets for the mean and for the worst cell.
FAMILIES = {
    "byte-level BPE": (("gpt2", "qwen3", "gpt-oss", "llama3", "deepseek-v3"), 1.5, 1.15),
    "SentencePiece-style BPE": (("llama2", "gemma3"), 3, 1.5),
    "WordPiece": (("bert-base-uncased",), 3, 2),
    "Unigram": (("xlm-roberta-base", "t5-small"), 4, 2.5),
}
GRID = [name for names, _, _ in FAMILIES.values() for name in names]
ONE_OF_EACH = [names[0] for names, _, _ in FAMILIES.values()]


def _cells(tokenizers, texts):
    return list(itertools.product(tokenizers, texts))


def _peer(trial, mean=None, floor=None):
    return Baseline(BEST_PEER, trial._replace(engine=BEST_PEER), mean, floor)


def _reference(task, mean=None, floor=None):
    return Baseline(REFERENCE, Trial(REFERENCE, task, megabytes=0.5), mean, floor)


def grid_table(family, tokenizers, mean=None, floor=None):
    baselines = [_peer(Trial(), mean, floor), _reference("bulk")]
    return Table("grid", f"One core: {family}", _cells(tokenizers, CORPORA), baselines)


def _two_cores(title, trial, cells):
    baselines = [Baseline("one core", trial, floor=1.7)]
    return Table("threads", f"Two cores: {title}", cells, baselines, trial._replace(cores=2))


def _small(suite, title, trial, unit, floor):
    return Table(suite, title, _cells(GRID, ["english"]), [_peer(trial, 1.5, floor)], trial, unit)


def _own_files(engine, files):
    baselines = [Baseline(engine, Trial(engine, megabytes=2), floor=1.5)]
    return Table("own-files", f"{engine}'s own files", _cells(files, CORPORA), baselines)


def all_tables(wide=False):
    """`wide` gives the whole grid to the tables that otherwise take one tokenizer of a family."""
    some = GRID if wide else ONE_OF_EACH
    some_texts = CORPORA if wide else ["english", "multilingual"]
    off_grid = [
        *_cells([name for name in TOKENIZERS if name not in GRID], ["mixed"]),
        ("gpt2+unknown-pattern", "mixed"),
        ("gpt2+5000-added", "mixed"),
        ("gpt2+5000-added", "added-tokens"),
        *_cells(some, ["special-tokens", "base64", "minified-code"]),
    ]
    short = Trial(megabytes=4)
    return [
        *(grid_table(family, *details) for family, details in FAMILIES.items()),
        _two_cores("a batch", Trial(), _cells(some, some_texts)),
        _two_cores("one 20 MB document", Trial(OURS, "document", 20), _cells(some, ["english"])),
        Table(
            "offsets",
            "With offsets",
            _cells(some, CORPORA),
            [Baseline("ids only", Trial(), mean=0.6), _reference("offsets", mean=20)],
            Trial(task="offsets"),
        ),
        _small("calls", "200 characters a call", Trial(OURS, "calls", 3), "µs", 1.1),
        Table(
            "calls",
            "200 characters a call, if every engine must give a list",
            _cells(FAMILIES["byte-level BPE"][0], ["english"]),
            [_peer(Trial(OURS, "listed_calls", 3))],
            Trial(OURS, "calls", 3),
            "µs",
        ),
        _small("decode", "Decoding lists of ids", Trial(OURS, "decode", 2), "M ids/s", 1.1),
        _small("load", "Load and encode once", Trial(OURS, "first_call", 1), "ms", 1),
        Table(
            "memory",
            "Memory of a loaded tokenizer",
            _cells(GRID, ["english"]),
            [_reference("first_call", floor=1)],
            Trial(OURS, "first_call", 1),
            "MB",
        ),
        Table(
            "truncation",
            "1 MB truncated to 512 tokens",
            _cells(some, ["english"]),
            [Baseline("kept part alone", Trial(task="kept_part"), floor=1 / 3)],
            Trial(task="truncated"),
            "µs",
        ),
        Table(
            "ceiling",
            "The ceiling",
            _cells(some, some_texts),
            [
                Baseline("every word cached", short._replace(task="cached")),
                Baseline("`str.encode` alone", short._replace(task="read")),
            ],
        ),
        Table("off-grid", "Off the grid", off_grid, [_peer(short)], short),
        _own_files("sentencepiece", ["llama2.model", "xlm-roberta.model"]),
        _own_files("tiktoken", ["cl100k.tiktoken", "o200k.tiktoken"]),
    ]
