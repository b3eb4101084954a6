"""The `brisktok` command. Each subcommand has a module of its own."""

from typing import Any

import click

from .. import __version__
from . import convert, corpus, count, decode, encode, inspect, run, show, verify
from ._text import printable


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Reports a bad file or input as a message, without a traceback."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except (OSError, OverflowError, ValueError) as error:
            raise click.ClickException(printable(str(error))) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="brisktok")
def main() -> None:
    """An exact, fast tokenizer.

    TOKENIZER is a file, a folder, or a model name on the Hugging Face Hub.
    """


main.add_command(corpus.corpus)
main.add_command(count.count)
main.add_command(decode.decode)
main.add_command(encode.encode)
main.add_command(run.run)
main.add_command(convert.convert)
main.add_command(inspect.inspect)
main.add_command(show.show)
main.add_command(verify.verify)
