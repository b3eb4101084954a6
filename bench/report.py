"""Turns readings into ratios and Markdown."""

import re
import statistics
from pathlib import Path
from typing import NamedTuple

from .engines import PEERS, REFERENCE
from .race import screening_trial
from .tables import BEST_PEER, Table
from .worker import MB

# Each unit's figure from a reading and its seconds, and whether more of it is better.
UNITS = {
    "MB/s": (lambda reading, seconds: reading["amount"] / seconds / MB, True),
    "M ids/s": (lambda reading, seconds: reading["amount"] / seconds / 1e6, True),
    "µs": (lambda reading, seconds: seconds / reading["amount"] * 1e6, False),
    "ms": (lambda reading, seconds: seconds / reading["amount"] * 1e3, False),
    "µs, 99th percentile": (lambda reading, seconds: reading["p99"] * 1e6, False),
    "µs, slowest": (lambda reading, seconds: reading["slowest"] * 1e6, False),
    "MB": (lambda reading, seconds: reading["memory"] / MB, False),
}
INEXACT = "†"


class Figure(NamedTuple):
    engine: str
    value: float | None
    is_inexact: bool
    error: str | None


class Row(NamedTuple):
    tokenizer: str
    text: str
    ours: Figure
    others: list[Figure]
    ratios: list[float | None]  # How many times better we are than each of the others.


class Outcome(NamedTuple):
    table: Table
    rows: list[Row]

    def ratios(self, column):
        return [row.ratios[column] for row in self.rows if row.ratios[column]]


def outcome(table, results, screening, clock):
    convert, more_is_better = UNITS[table.unit]
    # Processor time adds the cores up, so it can't show what a second one gains.
    clock = "wall" if table.ours.cores > 1 else clock

    def figure(trial, expected):
        if trial.engine == BEST_PEER:
            peers = [trial._replace(engine=engine) for engine in PEERS]
            trial = max(peers, key=lambda peer: results.rate(peer, clock))
        value = results.median(trial, lambda reading: convert(reading, reading[clock]))
        sample = results.sample(trial)
        is_inexact = None not in (sample, expected) and sample != expected
        errors = (reading.get("error") for reading in results.readings.get(trial, []))
        return Figure(trial.engine, value, is_inexact, next(filter(None, errors), None))

    def expected_sample(trial, last):
        if table.suite == "own-files":
            return results.sample(last)
        # These tasks all sample the ids of the same warm-up text.
        task = "bulk" if trial.task in ("offsets", "document", "drop_in") else trial.task
        return screening.sample(screening_trial(trial._replace(task=task, cores=1), REFERENCE))

    def ratio(ours, other):
        if ours.value and other.value:
            return ours.value / other.value if more_is_better else other.value / ours.value
        return None

    rows = []
    for cell in table.cells:
        trials = table.trials(cell)
        ours, *others = (figure(trial, expected_sample(trial, trials[-1])) for trial in trials)
        if any(each.value or each.error for each in (ours, *others)):
            names = (Path(name).name for name in cell)
            rows.append(Row(*names, ours, others, [ratio(ours, other) for other in others]))
    return Outcome(table, rows)


def times(ratio):
    return "" if ratio is None else f"{ratio:.{0 if ratio >= 20 else 2}f}x"


def _number(figure, named=False):
    if figure.value is None:
        return "failed" if figure.error else "-"
    digits = f"{figure.value:.{0 if figure.value >= 100 else 1}f}"
    return digits + f" {figure.engine}" * named + INEXACT * figure.is_inexact


def _markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def details(outcomes):
    sections = []
    for table, rows in outcomes:
        header = ["Tokenizer", "Text", "brisktok"]
        header += [word for baseline in table.baselines for word in (baseline.label, "Ratio")]
        lines = []
        for row in rows:
            lines.append([row.tokenizer, row.text, _number(row.ours)])
            for baseline, other, ratio in zip(table.baselines, row.others, row.ratios, strict=True):
                lines[-1] += [_number(other, baseline.label == BEST_PEER), times(ratio)]
        sections.append(f"### {table.title} ({table.unit})\n\n{_markdown(header, lines)}")
    return "\n\n".join(sections)


def summary(outcomes):
    """Each table against its first baseline."""
    lines = [
        [
            f"{each.table.title} ({each.table.unit})",
            each.table.baselines[0].label,
            times(statistics.geometric_mean(each.ratios(0))),
            times(min(each.ratios(0))),
        ]
        for each in outcomes
        if each.ratios(0)
    ]
    return _markdown(["Work", "Against", "Mean", "Worst"], lines)


def our_faults(outcomes):
    """The cells in which brisktok failed or gave other output than it should."""
    return [
        f"{table.title}, {row.tokenizer} on {row.text}: {row.ours.error or 'wrong output'}"
        for table, rows in outcomes
        for row in rows
        if row.ours.error or row.ours.is_inexact
    ]


def rewrite(page, sections):
    """Replaces what stands between `<!-- NAME -->` and `<!-- /NAME -->` for each section."""
    text = page.read_text(encoding="utf-8")
    for name, content in sections.items():
        before, _, after = re.split(f"<!-- /?{name} -->", text)
        text = f"{before}<!-- {name} -->\n{content}\n<!-- /{name} -->{after}"
    page.write_text(text, encoding="utf-8")
