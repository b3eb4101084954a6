"""Text on its way into and out of the commands."""

import io
import sys

import click

from .._printing import printable

special_tokens_option = click.option(
    "--special-tokens/--no-special-tokens",
    default=True,
    help="Whether to add the tokenizer's special tokens, such as [CLS]. They are by default.",
)
pattern_option = click.option(
    "--pattern",
    metavar="REGEX",
    help="The regex that splits text, for a tiktoken, GGUF or MNN file that doesn't say.",
)
lines_option = click.option(
    "--lines", is_flag=True, help="Take each line as a separate input, and print a line for each."
)


def read_inputs(text: str | None, *, lines: bool = False) -> list[str]:
    """The argument, or else standard input: whole, or as lines without their endings."""
    if text is None:
        try:
            text = sys.stdin.buffer.read().decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise ValueError(
                f"standard input is not UTF-8 (at byte {error.start}); convert it to UTF-8 first"
            ) from None
    if not lines:
        return [text]
    return [line.removesuffix("\n") for line in io.StringIO(text, newline=None)]


def write_line(text: str) -> None:
    """Prints UTF-8: exactly to a file or a pipe, and harmlessly to a terminal."""
    click.echo((printable(text) if sys.stdout.isatty() else text).encode())
