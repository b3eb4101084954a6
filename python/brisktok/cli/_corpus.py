"""`brisktok corpus`."""

import json
import re
from decimal import Decimal
from typing import Any

import click

from .. import load
from .._printing import plural
from . import _jobs
from ._text import pattern_option, write_line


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
@_jobs.job_options
@pattern_option
@click.option(
    "--ray",
    is_flag=False,
    flag_value="auto",
    metavar="[ADDRESS]",
    help="Join a running Ray cluster. Each task has --threads CPUs. One machine needs no Ray.",
)
def corpus(
    tokenizer: str,
    inputs: tuple[str, ...],
    out: str,
    pattern: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Tokenize files into shards for training.

    An INPUT is a file, a folder, a glob or a URL: JSON Lines, a JSON array, plain text, CSV,
    Parquet or Arrow, with or without gzip, zstd, xz or bzip2. If the job is stopped, the same
    command resumes it.
    """
    from ..corpus import tokenize

    options = _jobs.job_arguments(**options)
    with _jobs.plain_warnings():
        loaded = load(tokenizer, pattern=pattern)
        with _jobs.progress_bar() as progress:
            summary = tokenize(loaded, inputs, out, progress=progress, **options)
        lines = [
            f"{plural(summary.shards, 'shard')} in {out}: {_jobs.describe(summary)}",
            *_jobs.describe_documents(summary),
            *_jobs.describe_special(summary, options.get("split_special_tokens")),
        ]
        write_line(json.dumps(vars(summary)) if as_json else "\n".join(lines))
        _jobs.warn_of_skipped(summary, f"see skipped.jsonl in {out}")
