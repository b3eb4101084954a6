"""`brisktok count`."""

import json
import os
import re
import sys
from typing import Any

import click

from .. import load
from ._jobs import describe, job_arguments, job_options, progress_bar, warn_of_omissions
from ._text import lines_option, read_inputs, write_line

# A mistyped path must be an error, and not a few tokens of text.
_LOOKS_LIKE_INPUT = re.compile(
    r"\S+\.(jsonl?|ndjson|te?xt|parquet|pq|arrows?|feather|ipc|gz|gzip|zstd?|xz)"
    r"|(?!https?:)(\w+::)*\w+://\S+|[\w.~/-]*\w/",
    re.IGNORECASE,
)


def _names_files(argument: str) -> bool:
    is_glob = "*" in argument and "/" in argument and not re.search(r"\s", argument)
    return os.path.exists(argument) or is_glob or bool(_LOOKS_LIKE_INPUT.fullmatch(argument))


@click.command()
@click.argument("tokenizer")
@click.argument("arguments", metavar="[TEXT | INPUT...]", nargs=-1)
@click.option("--text", metavar="TEXT", help="Count this text, even if it looks like a path.")
@click.option(
    "--special-tokens/--no-special-tokens",
    default=None,
    help="Whether to add the template's special tokens, such as [CLS]. By default they are added "
    "to a text, as by `encode`, and not to files, as by `corpus`.",
)
@lines_option
@job_options
def count(
    tokenizer: str,
    arguments: tuple[str, ...],
    text: str | None,
    special_tokens: bool | None,
    lines: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Print the number of tokens in TEXT, in standard input, or in files.

    An INPUT is a file, a folder, a glob or a URL, as for `corpus`. An argument is taken for one if
    it exists or looks like one. Truncation stored in the tokenizer doesn't apply.
    """
    options = job_arguments(**options)
    if text is not None and arguments:
        raise click.UsageError("give either --text or an argument, not both")
    if len(arguments) > 1 or any(map(_names_files, arguments)):
        if lines:
            raise click.UsageError("--lines is for text; for files, see --document-per line")
        _count_files(tokenizer, arguments, as_json, add_special_tokens=special_tokens, **options)
        return
    split = options.pop("split_special_tokens", None)
    if unused := [*options, *["json"] * as_json]:
        raise click.UsageError(f"--{unused[0].replace('_', '-')} is for files, and none was found")
    lengths = load(tokenizer).count(
        read_inputs(arguments[0] if arguments else text, lines=lines),
        add_special_tokens=special_tokens is not False,
        split_special_tokens=split,
        truncation=False,
    )
    for length in lengths:
        write_line(str(length))


def _count_files(tokenizer: str, inputs: tuple[str, ...], as_json: bool, **options: Any) -> None:
    from .. import corpus

    with progress_bar() as progress:
        summary = corpus.count(tokenizer, inputs, progress=progress, **options)
    write_line(json.dumps(vars(summary)) if as_json else str(summary.tokens))
    if sys.stderr.isatty():
        click.echo(describe(summary), err=True)
    warn_of_omissions(summary, "`brisktok corpus` lists them")
