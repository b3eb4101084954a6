"""`brisktok show`."""

import os
import sys

import click

from .. import _show, load
from ._text import read_inputs, special_tokens_option


@click.command()
@click.argument("tokenizer")
@click.argument("text", required=False)
@special_tokens_option
@click.option("--html", is_flag=True, help="Print a web page instead.")
@click.option(
    "--color/--no-color",
    default=None,
    help="By default there is colour in a terminal, unless NO_COLOR is set.",
)
def show(
    tokenizer: str, text: str | None, special_tokens: bool, html: bool, color: bool | None
) -> None:
    """Show the tokens of TEXT, or of standard input, above their ids.

    A space is drawn as a dot. Tokens that share the bytes of a character share a cell.
    """
    view = _show.show(load(tokenizer), read_inputs(text)[0], add_special_tokens=special_tokens)
    if color is None:
        color = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    click.echo((view.html() if html else view.text(color=color)).encode())
