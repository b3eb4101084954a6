"""`brisktok convert`."""

import click

from .. import _export, _native, load
from .._printing import inert
from ._text import write_line


@click.command()
@click.argument("source")
@click.argument("dest")
@click.option(
    "--to",
    "format",
    required=True,
    type=click.Choice(_native.export_formats(), case_sensitive=False),
    help="The format to write.",
)
@click.option(
    "--compat",
    metavar="VERSION",
    help="With json: the oldest tokenizers release that must read the file, such as 0.15.",
)
@click.option("--allow-lossy", is_flag=True, help="Write it even so, and list each loss.")
def convert(source: str, dest: str, format: str, compat: str | None, allow_lossy: bool) -> None:
    """Write the tokenizer SOURCE to DEST, a file or a folder, in another format.

    If the format's runtime would give other ids or text, nothing is written and the reasons are
    listed.
    """
    converted = _export.convert(load(source), format, compat)
    if not allow_lossy:
        _export.refuse_losses(converted, format, "--allow-lossy")
    written = _export.save(converted, dest)
    for label, lines in ("lost", converted.losses), ("note", converted.notes), ("wrote", written):
        for line in lines:
            write_line(f"{label}: {inert(line)}")
