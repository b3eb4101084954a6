"""What the commands that read files share: options, the progress bar and the closing lines."""

from __future__ import annotations

import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeVar

import click

from .._printing import inert, plural, printable

if TYPE_CHECKING:
    from ..corpus import Progress, Summary

F = TypeVar("F", bound=Callable[..., Any])

input_format_option = click.option(
    "--input-format",
    type=click.Choice(["jsonl", "text", "csv", "parquet", "arrow"]),
    help="The format of every input.  [default: by extension]",
)
_READING_OPTIONS = [
    click.option(
        "--field",
        metavar="NAME",
        help="The text's field or column, such as body or page.body.  [default: text]",
    ),
    input_format_option,
    click.option(
        "--document-per",
        type=click.Choice(["file", "line"]),
        help="What a document is in plain text.  [default: file]",
    ),
    click.option(
        "--separator",
        metavar="TEXT",
        help=r"Cut plain text into documents at TEXT, in which \n, \t, \f, \0 and \\ are escapes.",
    ),
    click.option(
        "--on-error",
        type=click.Choice(["stop", "skip"]),
        help="What to do at a bad record.  [default: stop]",
    ),
    click.option(
        "--threads", type=click.IntRange(min=1), metavar="N", help="[default: one for each CPU]"
    ),
]
_JOB_OPTIONS = [
    click.option(
        "--chat",
        is_flag=True,
        default=None,
        help="Records are conversations, by default in the field messages: apply the chat "
        "template, and keep the assistant's mask.",
    ),
    click.option("--eos", is_flag=True, help="Append the end token to each document."),
    click.option("--eos-token", metavar="TOKEN", help="As --eos, with this token."),
    click.option(
        "--split-special-tokens/--match-special-tokens",
        default=None,
        help="Whether a special token in a document, such as </s>, is plain text or that token. "
        "By default it is plain text.",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON."),
]
_ESCAPES = {r"\n": "\n", r"\t": "\t", r"\f": "\f", r"\0": "\0", "\\\\": "\\"}


def reading_options(command: F) -> F:
    for option in reversed(_READING_OPTIONS):
        command = option(command)
    return command


def job_options(command: F) -> F:
    for option in reversed(_JOB_OPTIONS):
        command = option(command)
    return reading_options(command)


def job_arguments(eos_token: str | None, **options: Any) -> dict[str, Any]:
    """The options that were given, as the functions of `brisktok.corpus` take them."""
    options["eos"] = (options["eos"] or None) if eos_token is None else eos_token
    return reading_arguments(**options)


def reading_arguments(separator: str | None, **options: Any) -> dict[str, Any]:
    if separator is not None:
        options["separator"] = re.sub(r"\\.", lambda m: _ESCAPES.get(m[0], m[0]), separator)
    return {name: value for name, value in options.items() if value is not None}


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None] | None]:
    """Draws on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    steps = 1000
    started: float | None = None
    drawn = 0.0
    bar = click.progressbar(
        [""] * steps, show_eta=False, item_show_func=lambda text: text, file=sys.stderr
    )

    def show(progress: Progress) -> None:
        nonlocal started, drawn
        now = time.monotonic()
        started = started or now
        if now - drawn < 0.1 and progress.done < progress.total:
            return
        drawn = now
        text = ""
        if now > started and (speed := (progress.done - progress.resumed) / (now - started)):
            left = timedelta(seconds=round((progress.total - progress.done) / speed))
            text = f"{speed / 1e6:,.1f} MB/s  {left} left"
        bar.update(steps * progress.done // max(progress.total, 1) - bar.pos, text)

    with bar:
        yield show


def describe(summary: Summary) -> str:
    counts = f"{plural(summary.documents, 'document')} and {plural(summary.tokens, 'token')}"
    line = f"{counts} from {plural(summary.files, 'file')} ({summary.bytes / 1e6:,.1f} MB)"
    if summary.resumed and summary.resumed == summary.bytes:
        return f"{line}, all done by an earlier run"
    speed = (summary.bytes - summary.resumed) / 1e6 / summary.seconds
    resumed = f", after {summary.resumed / 1e6:,.1f} MB done earlier" if summary.resumed else ""
    return f"{line} in {summary.seconds:,.1f} s at {speed:,.1f} MB/s{resumed}"


def describe_documents(summary: Summary) -> list[str]:
    """What people check before they train."""
    token = summary.end_token
    lines = [f"End token: {'none was added (see --eos)' if token is None else inert(token)}"]
    if summary.trained_share is not None:
        lines = [f"Tokens trained on, which are the assistant's: {summary.trained_share:.1%}"]
    if summary.percentiles:
        names = {0: "shortest", 50: "median", 100: "longest"}
        lengths = [
            f"{names.get(at, f'{at}%')} {size:,}" for at, size in summary.percentiles.items()
        ]
        lines.append(f"Tokens in a document: {'; '.join(lengths)}")
    if summary.bytes_per_token is not None:
        lines.append(f"Bytes of text for each token: {summary.bytes_per_token:.2f}")
    return lines


def describe_special(summary: Summary, split: bool | None) -> list[str]:
    if not summary.special_documents:
        return []
    held = f"{plural(summary.special_documents, 'document')} held the text of a special token"
    if split is False:
        return [f"{held}, which became that token"]
    return [f"{held}, which stayed plain text (--match-special-tokens makes it that token)"]


def warn_of_skipped(summary: Summary, where_listed: str) -> None:
    if summary.skipped:
        line = f"Skipped {plural(summary.skipped, 'bad record')}: {where_listed}"
        click.echo(printable(line), err=True)


@contextmanager
def plain_warnings() -> Iterator[None]:
    """Prints warnings as lines for people, once the work and its progress bar are over."""
    from ..corpus._inputs import FilesLeftOut

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FilesLeftOut)
        try:
            yield
        finally:
            for warning in caught:
                click.echo(printable(str(warning.message)), err=True)
