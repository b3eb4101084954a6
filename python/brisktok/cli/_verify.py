"""`brisktok verify`."""

import time
from collections.abc import Callable

import click

from .._printing import inert, plural
from ._engines import Engine, Outcome, engines
from ._jobs import input_format_option, plain_warnings
from ._passages import Passage, read_batches
from ._text import pattern_option, write_line

_SHRINK_TRIES = 2000


@click.command()
@click.argument("tokenizer")
@click.argument("files", nargs=-1, required=True, metavar="INPUT...")
@click.option("--against", metavar="TOKENIZER", help="Compare ids with this tokenizer instead.")
@click.option("--field", default="text", show_default=True, help="The text's field or column.")
@input_format_option
@pattern_option
@plain_warnings()
def verify(
    tokenizer: str,
    files: tuple[str, ...],
    against: str | None,
    field: str,
    input_format: str | None,
    pattern: str | None,
) -> None:
    """Check on your own text that brisktok gives what the installed reference gives.

    An INPUT is whatever `corpus` reads, and a file of no known format is plain text. Stored
    truncation and padding don't apply. The exit status is 1 if there is a difference.
    """
    ours, theirs = pair = engines(tokenizer, against, pattern)
    seconds = [0.0, 0.0]
    size = count = differing = 0
    first: Passage | None = None
    for batch in read_batches(files, field, input_format):
        texts = [passage.text for passage in batch]
        for side, engine in enumerate(pair):
            started = time.perf_counter()
            engine.race(texts)
            seconds[side] += time.perf_counter() - started
        outcomes = zip(batch, ours.outcomes(texts), theirs.outcomes(texts), strict=True)
        wrong = [passage for passage, one, other in outcomes if one != other]
        first = first or next(iter(wrong), None)
        size += sum(len(text.encode()) for text in texts)
        count += len(batch)
        differing += len(wrong)
    if not count:
        raise ValueError(f"there is no text to compare in {', '.join(files)}")

    width = max(len(engine.name) for engine in pair)
    lines = [f"{plural(count, 'text')}, {size:,} bytes"]
    for engine, spent in zip(pair, seconds, strict=True):
        lines.append(f"  {engine.name:{width}}  {size / spent / 1e6:8.1f} MB/s")
    lines.append(f"speed ratio: {seconds[1] / seconds[0]:.1f}x")
    if first is None:
        lines.append("no differences")
    else:
        lines.append(f"{differing:,} different, first in {first.path} from line {first.line}")
        short = _shrink(first.text, lambda text: ours.outcomes([text]) != theirs.outcomes([text]))
        lines.append(f"  {'cut down to':{width}}  {short!r}")
        one, other = (engine.outcomes([short])[0] for engine in pair)
        lines.append(f"  {ours.name:{width}}  {_tell(ours, one, other)}")
        lines.append(f"  {theirs.name:{width}}  {_tell(theirs, other, one)}")
    write_line("\n".join(map(inert, lines)))
    if first is not None:
        raise SystemExit(1)


def _tell(engine: Engine, outcome: Outcome, other: Outcome) -> str:
    if outcome.ids is None:
        return f"fails: {outcome.error}"
    if outcome.ids == other.ids:
        return f"offsets {outcome.offsets}"
    return f"{outcome.ids} {[engine.token(id_) for id_ in outcome.ids]}"


def _shrink(text: str, differs: Callable[[str], bool]) -> str:
    """Deletes ever smaller stretches of `text`, as long as the difference stays."""
    if differs(""):
        return ""
    stretch = len(text) // 2
    tries = _SHRINK_TRIES
    while stretch and tries:
        start = 0
        before = len(text)
        while start < len(text) and tries:
            tries -= 1
            if differs(shorter := text[:start] + text[start + stretch :]):
                text = shorter
            else:
                start += stretch
        if stretch > 1 or len(text) == before:
            stretch //= 2
    return text
