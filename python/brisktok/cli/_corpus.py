"""`brisktok corpus`."""

import json
import re
from decimal import Decimal
from typing import Any

import click

from .._printing import plural
from ._jobs import describe, job_arguments, job_options, progress_bar, warn_of_omissions
from ._text import write_line


def _amount(text: str) -> int:
    match = re.fullmatch(r"(\d[\d_]*(?:\.\d+)?(?:e\d\d?)?)([kmgt]?)", text.lower())
    if not match or (amount := int(Decimal(match[1]) * 1000 ** " kmgt".index(match[2] or " "))) < 1:
        raise ValueError(f"{text!r} is not an amount such as 5000, 100M or 1.5G")
    return amount


@click.command()
@click.argument("tokenizer")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("-o", "--out", required=True, metavar="DIR", help="The folder for the shards.")
@click.option(
    "--format",
    type=click.Choice(["npy", "megatron", "parquet"]),
    help="The format of the shards.  [default: npy]",
)
@click.option(
    "--shard-tokens",
    type=_amount,
    metavar="N",
    help="The most tokens in a shard, such as 100M.  [default: 2^28]",
)
@click.option(
    "--unit-bytes",
    type=_amount,
    metavar="N",
    help="The input that a worker takes at a time. No shard spans two units.  [default: 2^29]",
)
@click.option(
    "--special-tokens/--no-special-tokens",
    "add_special_tokens",
    help="Whether to add the template's special tokens, such as [CLS]. They are not by default.",
)
@job_options
@click.option(
    "--ray",
    is_flag=False,
    flag_value="local",
    metavar="[ADDRESS]",
    help="Run on the Ray cluster at ADDRESS, or on a local one. Each task has --threads CPUs.",
)
def corpus(
    tokenizer: str, inputs: tuple[str, ...], out: str, as_json: bool, **options: Any
) -> None:
    """Tokenize files into shards for training.

    An INPUT is a file, a folder, a glob or a URL: JSON Lines, plain text, Parquet or Arrow, with
    or without gzip, zstd or xz. If the job is stopped, the same command resumes it.
    """
    from ..corpus import tokenize

    with progress_bar() as progress:
        summary = tokenize(tokenizer, inputs, out, progress=progress, **job_arguments(**options))
    written = f"{plural(summary.shards, 'shard')} in {out}: {describe(summary)}"
    write_line(json.dumps(vars(summary)) if as_json else written)
    warn_of_omissions(summary, f"see skipped.jsonl in {out}")
