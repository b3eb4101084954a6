"""`brisktok decode`."""

import re

import click

from .. import Tokenizer, load
from ._text import lines_option, pattern_option, read_inputs, write_line


def _parse_ids(text: str, tokenizer: Tokenizer) -> list[int]:
    ids = []
    for word in re.findall(r"[^\s,\[\]]+", text):
        if not re.fullmatch(r"[0-9]{1,10}", word):
            raise ValueError(f"{word[:40]!r} is not a token id; ids are from 0 to 4294967294")
        ids.append(int(word))
        if tokenizer.id_to_token(ids[-1]) is None:
            raise ValueError(f"no token has the id {word}; use the tokenizer that made the ids")
    return ids


@click.command()
@click.argument("tokenizer")
@click.argument("ids", nargs=-1)
@click.option(
    "--special-tokens/--no-special-tokens",
    default=False,
    help="Whether to print special tokens, such as [CLS]. They are left out by default.",
)
@lines_option
@pattern_option
def decode(
    tokenizer: str, ids: tuple[str, ...], special_tokens: bool, lines: bool, pattern: str | None
) -> None:
    """Print the text of IDS, or of the ids on standard input.

    Ids are separated by spaces or commas, and may be in square brackets.
    """
    loaded = load(tokenizer, pattern=pattern)
    inputs = read_inputs(" ".join(ids) if ids else None, lines=lines)
    rows = [_parse_ids(row, loaded) for row in inputs]
    for text in loaded.decode_batch(rows, skip_special_tokens=not special_tokens):
        write_line(text)
