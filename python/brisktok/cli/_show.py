"""`brisktok show`."""

import itertools
import json
import os
import sys
from collections.abc import Iterator
from typing import Any, BinaryIO

import click

from .. import Tokenizer, _show, load
from ._text import pattern_option, read_inputs, special_tokens_option


@click.command()
@click.argument("tokenizer")
@click.argument("text", required=False)
@click.option(
    "--chat",
    type=click.File("rb"),
    metavar="FILE",
    help="Show a conversation from a JSON or JSON Lines file, with the trained tokens marked.",
)
@click.option(
    "--row", type=click.IntRange(1), default=1, help="Which of the file's conversations, from 1."
)
@special_tokens_option
@pattern_option
@click.option("--html", is_flag=True, help="Print a web page instead.")
@click.option(
    "--color/--no-color",
    default=None,
    help="By default there is colour in a terminal, unless NO_COLOR is set.",
)
def show(
    tokenizer: str,
    text: str | None,
    chat: BinaryIO | None,
    row: int,
    special_tokens: bool,
    pattern: str | None,
    html: bool,
    color: bool | None,
) -> None:
    """Show the tokens of TEXT, or of standard input, above their ids.

    A space is drawn as a dot. Tokens that share the bytes of a character share a cell.
    """
    if chat and text is not None:
        raise click.UsageError("pass TEXT or --chat, not both")
    loaded = load(tokenizer, pattern=pattern)
    if chat:
        view = _show_chat(loaded, chat, row)
    else:
        view = _show.show(loaded, read_inputs(text)[0], add_special_tokens=special_tokens)
    if color is None:
        color = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    click.echo((view.html() if html else view.text(color=color)).encode())


def _show_chat(tokenizer: Tokenizer, file: BinaryIO, row: int) -> _show.TokenView:
    name = getattr(file, "name", "standard input")
    try:
        for conversation in itertools.islice(_conversations(file), row - 1, row):
            return _show.show_chat(tokenizer, conversation)
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ValueError(f"{name} is not JSON or JSON Lines in UTF-8: {error}") from None
    except ValueError as error:
        raise ValueError(f"{name}: row {row}: {str(error).removeprefix('row 0: ')}") from None
    raise ValueError(f"{name} has no row {row}")


def _conversations(file: BinaryIO) -> Iterator[Any]:
    """A file holds one conversation, a list of them, one on each line, or a message on each."""
    lines = (line for line in file if line.strip(b"\xef\xbb\xbf \t\r\n"))
    if (first := next(lines, None)) is None:
        return
    try:
        values = itertools.chain([json.loads(first)], map(json.loads, lines))
    except ValueError:
        values = itertools.chain([json.loads(first + file.read())])
    for value in values:
        if _is_message(value):
            yield [value, *values]
        elif isinstance(value, list) and value and not _is_message(value[0]):
            yield from value
        else:
            yield value


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and "role" in value and "messages" not in value
