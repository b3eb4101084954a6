"""`brisktok inspect`."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterator
from typing import Any

import click

from .. import _native
from .._load import read
from .._printing import inert
from ._text import pattern_option, write_line

Report = dict[str, Any]
Rows = Iterator[tuple[str, str]]

_LABEL_WIDTH = 16
_MOST_LISTED = 12


@click.command()
@click.argument("tokenizer")
@click.option("--json", "as_json", is_flag=True, help="Print the whole report as JSON.")
@pattern_option
def inspect(tokenizer: str, as_json: bool, pattern: str | None) -> None:
    """Describe TOKENIZER, check its health, and say what each export would lose."""
    report = json.loads(_native.inspect(read(tokenizer, pattern=pattern)))
    if as_json:
        write_line(json.dumps(report, indent=2))
        return
    sections = {
        "File": _file(report),
        "Pipeline": _pipeline(report),
        "Tokens": _tokens(report),
        "Exports": _exports(report),
        "Health": _health(report),
    }
    write_line("\n\n".join(_section(title, rows) for title, rows in sections.items()))


def _section(title: str, rows: Rows) -> str:
    """Labels beside their values, which wrap in a terminal and stay on one line for grep."""
    width = max(shutil.get_terminal_size().columns, 40) if sys.stdout.isatty() else sys.maxsize
    lines = [title]
    previous = None
    for label, value in rows:
        margin = f"  {'' if label == previous else label:{_LABEL_WIDTH}}"
        hanging = " " * (len(margin) + 2)
        lines += textwrap.wrap(
            inert(value), width, initial_indent=margin, subsequent_indent=hanging
        )
        previous = label
    return "\n".join(lines)


def _file(report: Report) -> Rows:
    yield "path", report["path"] or ""
    size = report["sizes"]["file_bytes"]
    yield "format", report["format"] + ("" if size is None else f", {size:,} bytes")
    oldest = report["oldest_tokenizers"]
    compat = report["oldest_compat"]
    yield "read by", f"tokenizers {oldest} and later" if oldest else "no release of tokenizers"
    if oldest != compat:
        yield "read by", f"{compat} and later after `convert --to json --compat {compat}`"


def _pipeline(report: Report) -> Rows:
    for stage, steps in report["pipeline"].items():
        if steps is not None:
            yield from ((stage, step) for step in _listed(steps) or ["none"])
    yield "fast path", "yes" if report["fast_path"] else "no"
    for decision in report["decisions"]:
        speed = "fast" if decision["is_fast"] else "slow"
        yield "fast path", f"{decision['stage']} ({speed}): {decision['reason']}"


def _tokens(report: Report) -> Rows:
    sizes = report["sizes"]
    metadata = report["metadata"]
    yield "vocabulary", f"{sizes['vocab']:,}, of which {sizes['added_tokens']:,} added"
    if sizes["merges"]:
        yield "merges", f"{sizes['merges']:,}"
    special = [f"{each['token']}={each['id']}" for each in report["special_tokens"]]
    yield "special", " ".join(_first_few(special)) or "none"
    for key, value in metadata.items():
        if value and (key.endswith("_token") or key in ("prefix_ids", "stop_ids", "max_length")):
            yield key, " ".join(map(str, _listed(value)))
    yield "chat template", ", ".join(metadata["chat_templates"]) or "none"


def _exports(report: Report) -> Rows:
    for export in report["exports"]:
        verdict = "loses" if export["possible"] else "impossible for this"
        lines = [f"{verdict} {loss}" for loss in export["losses"]] or ["exact"]
        lines += [f"note: {note}" for note in export["notes"]]
        yield from ((export["format"], line) for line in lines)


def _health(report: Report) -> Rows:
    for severity in ("error", "warning", "note"):
        found = [each["message"] for each in report["health"] if each["severity"] == severity]
        yield from ((severity, message) for message in _first_few(found))
    if not report["health"]:
        yield "ok", "nothing amiss"


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _first_few(items: list[str]) -> list[str]:
    more = len(items) - _MOST_LISTED
    return items if more <= 1 else [*items[:_MOST_LISTED], f"and {more:,} more (see --json)"]
