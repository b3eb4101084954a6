"""The `brisktok` command. Each subcommand has a module of its own."""

from typing import Any

import click

from .. import __version__, _printing
from . import (
    _chunk,
    _convert,
    _corpus,
    _count,
    _decode,
    _encode,
    _inspect,
    _run,
    _show,
    _train,
    _verify,
)

__all__ = ["main"]


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Reports a bad file or input as a message, without a traceback."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except (OSError, OverflowError, ValueError) as error:
            raise click.ClickException(_printing.printable(str(error))) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="brisktok")
def main() -> None:
    """An exact, fast tokenizer.

    TOKENIZER is a file, a folder, or a model name on the Hugging Face Hub.
    """


main.add_command(_chunk.chunk)
main.add_command(_corpus.corpus)
main.add_command(_count.count)
main.add_command(_decode.decode)
main.add_command(_encode.encode)
main.add_command(_run.run)
main.add_command(_convert.convert)
main.add_command(_inspect.inspect)
main.add_command(_show.show)
main.add_command(_train.train)
main.add_command(_verify.verify)
