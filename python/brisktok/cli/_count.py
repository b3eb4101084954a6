"""`brisktok count`."""

import json
import os
import re
import sys
from typing import Any

import click

from .. import Tokenizer, load
from . import _jobs
from ._text import lines_option, pattern_option, read_inputs, write_line

_LOOKS_LIKE_PATH = re.compile(
    r"""
      (?!https?:) (\w+::)* \w+:// \S+                 # a storage URL
    | (?=.*[^\W\d]) ([a-z]:)? [\w.~*?\[\]=-]*         # one word with a letter, and a slash
      [/\\] [\w.~*?\[\]=/\\-]*
    | [\w*?\[\]=.~-]+ \. [a-z][a-z\d]{0,7}            # or an extension
    | ([a-z]:|\.{1,2}|~)? [/\\] [\w ./\\-]+           # with spaces, if it starts as a path does
    | [\w .()/\\-]+ \.                                # or ends as one does
      (jsonl?|ndjson|te?xt|md|[ct]sv|parquet|pq|arrows?|feather|ipc|gz|gzip|zstd?|xz|bz2)
    """,
    re.IGNORECASE | re.VERBOSE,
)


def _names_files(argument: str) -> bool:
    """A mistyped path must be an error, and not a few tokens of text."""
    if os.path.exists(argument):
        return True
    return len(argument) < 4096 and bool(_LOOKS_LIKE_PATH.fullmatch(argument))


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
@_jobs.job_options
@pattern_option
def count(
    tokenizer: str,
    arguments: tuple[str, ...],
    text: str | None,
    special_tokens: bool | None,
    lines: bool,
    pattern: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Print the number of tokens in TEXT, in standard input, or in files.

    An INPUT is a file, a folder, a glob or a URL, as for `corpus`. An argument is taken for one if
    it exists or looks like a path, and a file of no known format is plain text. Truncation stored
    in the tokenizer doesn't apply.
    """
    options = _jobs.job_arguments(**options)
    if text is not None and arguments:
        raise click.UsageError("give either --text or an argument, not both")
    if len(arguments) > 1 or any(map(_names_files, arguments)):
        if lines:
            raise click.UsageError("--lines is for text; for files, see --document-per line")
        options["add_special_tokens"] = bool(special_tokens)
        _count_files(load(tokenizer, pattern=pattern), arguments, as_json, options)
        return
    split = options.pop("split_special_tokens", None)
    if unused := [*options, *["json"] * as_json]:
        raise click.UsageError(f"--{unused[0].replace('_', '-')} is for files, and none was found")
    lengths = load(tokenizer, pattern=pattern).count(
        read_inputs(arguments[0] if arguments else text, lines=lines),
        add_special_tokens=special_tokens is not False,
        split_special_tokens=split,
        truncation=False,
    )
    for length in lengths:
        write_line(str(length))


def _count_files(
    tokenizer: Tokenizer, inputs: tuple[str, ...], as_json: bool, options: dict[str, Any]
) -> None:
    from .. import corpus

    with _jobs.plain_warnings():
        try:
            with _jobs.progress_bar() as progress:
                summary = corpus.count(tokenizer, inputs, progress=progress, **options)
        except FileNotFoundError as error:
            raise ValueError(f"{error}. If that is the text to count, give it as --text") from None
        write_line(json.dumps(vars(summary)) if as_json else str(summary.tokens))
        notes = [_jobs.describe(summary), *_jobs.describe_documents(summary)] * sys.stderr.isatty()
        for line in notes + _jobs.describe_special(summary, options.get("split_special_tokens")):
            click.echo(line, err=True)
        _jobs.warn_of_skipped(summary, "`brisktok corpus` lists them")
