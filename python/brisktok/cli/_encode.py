"""`brisktok encode`."""

import json

import click

from .. import load
from ._text import lines_option, pattern_option, read_inputs, special_tokens_option, write_line


@click.command()
@click.argument("tokenizer")
@click.argument("text", required=False)
@special_tokens_option
@lines_option
@click.option("--json", "as_json", is_flag=True, help="Print ids, tokens and offsets as JSON.")
@pattern_option
def encode(
    tokenizer: str,
    text: str | None,
    special_tokens: bool,
    lines: bool,
    as_json: bool,
    pattern: str | None,
) -> None:
    """Print the ids of TEXT, or of standard input.

    The whole text is encoded: truncation and padding stored in the tokenizer don't apply.
    """
    loaded = load(tokenizer, pattern=pattern)
    loaded.no_truncation()
    loaded.no_padding()
    texts = read_inputs(text, lines=lines)
    for encoding in loaded.encode_batch(texts, add_special_tokens=special_tokens):
        if as_json:
            fields = {"ids": encoding.ids, "tokens": encoding.tokens, "offsets": encoding.offsets}
            write_line(json.dumps(fields, ensure_ascii=False))
        else:
            write_line(" ".join(map(str, encoding.ids)))
