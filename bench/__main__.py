"""Races brisktok against other tokenizers, and prints the tables as Markdown."""

import argparse
import dataclasses
import os
import platform
import re
import sys
from pathlib import Path

from tests.support import CORPORA, ROOT, Unavailable

from . import report
from .chart import chart
from .engines import ENGINES
from .inputs import FOLDER
from .race import Race
from .store import Store
from .tables import all_tables, grid_table

PAGE = ROOT / "docs" / "benchmarks.md"


def parse_arguments():
    suites = list(dict.fromkeys(table.suite for table in all_tables()))
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    add = parser.add_argument
    add("--suites", nargs="+", choices=[*suites, "all"], default=["grid"], help="default: grid")
    add("--tokenizers", nargs="+", help="names from the tables, or paths of tokenizer.json files")
    add("--corpora", nargs="+", help="names from the tables, or paths of .jsonl or text files")
    add(
        "--engines",
        nargs="+",
        choices=ENGINES,
        default=list(ENGINES),
        help="time only these; the others keep their stored figures",
    )
    add("--rounds", type=int, default=3)
    add("--megabytes", type=float, help="time at most this much text, for a quick look")
    add("--wide", action="store_true", help="run the whole grid in every suite")
    add("--clock", choices=["wall", "cpu"], default="wall", help="cpu suits a busy machine")
    add("--rescreen", action="store_true", help="forget which peers were the fastest")
    add("--stored", action="store_true", help="time nothing, and report the stored figures")
    add("--write-docs", action="store_true", help="rewrite docs/benchmarks.md and its chart")
    add("--results", type=Path, default=ROOT / "bench" / "results" / "race.json")
    return parser.parse_args()


def _files(names, known):
    """The names that the tables don't know, as absolute paths."""
    paths = [Path(name) for name in names or [] if name not in known]
    for path in paths:
        if not path.is_file():
            sys.exit(f"{path} is not a file, nor one of: {', '.join(sorted(known))}")
    return [str(path.resolve()) for path in paths]


def _bounded(trial, megabytes):
    return trial._replace(megabytes=min(filter(None, [trial.megabytes, megabytes]), default=None))


def select_tables(options):
    tables = all_tables(options.wide)
    cells = [cell for table in tables for cell in table.cells]
    tokenizer_files = _files(options.tokenizers, {tokenizer for tokenizer, _ in cells})
    text_files = _files(options.corpora, {text for _, text in cells})
    tables.append(grid_table("your tokenizers", tokenizer_files))
    for table in tables:
        if "all" not in options.suites and table.suite not in options.suites:
            continue
        cells = [cell for cell in table.cells if not options.corpora or cell[1] in options.corpora]
        takers = dict.fromkeys(tokenizer for tokenizer, text in table.cells if text in CORPORA)
        cells += [(tokenizer, text) for tokenizer in takers for text in text_files]
        if options.tokenizers:
            cells = [cell for cell in cells if cell[0] in options.tokenizers + tokenizer_files]
        baselines = [
            b._replace(trial=_bounded(b.trial, options.megabytes)) for b in table.baselines
        ]
        ours = _bounded(table.ours, options.megabytes)
        yield dataclasses.replace(table, cells=cells, baselines=baselines, ours=ours)


def describe_machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{model[1] if model else 'Unnamed processor'}, {len(os.sched_getaffinity(0))} cores, "
        f"{platform.system()} {platform.machine()}, Python {platform.python_version()}."
    )


def main():
    options = parse_arguments()
    tables = list(select_tables(options))
    results, screening = Store(options.results), Store(FOLDER / "screening.json")
    if options.rescreen:
        screening.readings.clear()
    if not options.stored:
        results.machine = describe_machine()
        trials = [trial for table in tables for cell in table.cells for trial in table.trials(cell)]
        Race(results, screening, options.engines, options.rounds, options.clock).run(trials)

    outcomes = [report.outcome(table, results, screening, options.clock) for table in tables]
    outcomes = [outcome for outcome in outcomes if outcome.rows]
    sections = {
        "tables": report.details(outcomes),
        "summary": report.summary(outcomes),
        "machine": f"{results.machine} Clock: {options.clock}.",
    }
    print("\n\n".join(sections.values()))
    drawing = chart(outcomes)
    options.results.parent.mkdir(parents=True, exist_ok=True)
    options.results.with_suffix(".svg").write_text(drawing, encoding="utf-8")
    if faults := report.our_faults(outcomes):
        sys.exit("\n".join(faults))
    if options.write_docs:
        report.rewrite(PAGE, sections)
        PAGE.with_suffix(".svg").write_text(drawing, encoding="utf-8")


if __name__ == "__main__":
    try:
        main()
    except Unavailable as error:
        sys.exit(f"{error}\nTo race on your own files, give --tokenizers and --corpora.")
