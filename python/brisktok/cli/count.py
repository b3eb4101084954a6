"""`brisktok count`."""

import click

from .. import load
from ._text import lines_option, read_inputs, special_tokens_option, write_line


@click.command()
@click.argument("tokenizer")
@click.argument("text", required=False)
@special_tokens_option
@lines_option
def count(tokenizer: str, text: str | None, special_tokens: bool, lines: bool) -> None:
    """Print the number of tokens in TEXT, or in standard input.

    The whole text is counted: truncation stored in the tokenizer doesn't apply.
    """
    loaded = load(tokenizer)
    texts = read_inputs(text, lines=lines)
    for length in loaded.count(texts, add_special_tokens=special_tokens, truncation=False):
        write_line(str(length))
