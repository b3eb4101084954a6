"""`brisktok convert`."""

import click

from .. import _export, _native, load
from .._printing import inert
from ._text import pattern_option, write_line


@click.command()
@click.argument("source")
@click.argument("dest")
@click.option(
    "--to",
    "format",
    type=click.Choice(_native.export_formats(), case_sensitive=False),
    help="The format to write. By default, the extension of DEST says.",
)
@click.option(
    "--compat",
    metavar="VERSION",
    help="With json: the oldest tokenizers release that must read the file, such as 0.15.",
)
@click.option("--allow-lossy", is_flag=True, help="Write it even so, and list each loss.")
@pattern_option
def convert(
    source: str,
    dest: str,
    format: str | None,
    compat: str | None,
    allow_lossy: bool,
    pattern: str | None,
) -> None:
    """Write the tokenizer SOURCE to DEST, a file or a folder, in another format.

    If the format's runtime would give other ids or text, nothing is written and the reasons are
    listed. If DEST is a GGUF model, its tokenizer is replaced and its weights are kept.
    """
    format = format or _native.format_for(dest)
    if format is None:
        raise click.UsageError("the extension of DEST names no format; choose one with --to")
    converted = _export.convert(load(source, pattern=pattern), dest, format, compat)
    if not allow_lossy:
        _export.refuse_losses(converted, format, "--allow-lossy")
    written = converted.save()
    notes = converted.requirements + converted.notes
    for label, lines in ("lost", converted.losses), ("note", notes), ("wrote", written):
        for line in lines:
            write_line(f"{label}: {inert(line)}")
