"""`brisktok verify`."""

import bz2
import dataclasses
import gzip
import json
import lzma
import os
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

from .._inert import inert
from ._engines import Engine, Outcome, engines
from ._text import write_line

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_PASSAGE_CHARACTERS = 1 << 13
_BATCH_CHARACTERS = 1 << 21
_SHRINK_TRIES = 2000


@dataclasses.dataclass(frozen=True)
class _Passage:
    path: str
    line: int
    text: str


@click.command()
@click.argument("tokenizer")
@click.argument(
    "files", nargs=-1, required=True, metavar="FILE...", type=click.Path(dir_okay=False)
)
@click.option("--against", metavar="TOKENIZER", help="Compare ids with this tokenizer instead.")
@click.option("--field", default="text", show_default=True, help="The text's field in JSON Lines.")
def verify(tokenizer: str, files: tuple[str, ...], against: str | None, field: str) -> None:
    """Check on your own text that brisktok gives what the installed reference gives.

    A FILE is UTF-8 text or JSON Lines (.jsonl), and may be compressed (.gz, .xz, .bz2). Stored
    truncation and padding don't apply. The exit status is 1 if there is a difference.
    """
    ours, theirs = pair = engines(tokenizer, against)
    seconds, size, count, differing = [0.0, 0.0], 0, 0, 0
    first: _Passage | None = None
    for batch in _batches(passage for path in files for passage in _read(path, field)):
        texts = [passage.text for passage in batch]
        for side, engine in enumerate(pair):
            started = time.perf_counter()
            engine.race(texts)
            seconds[side] += time.perf_counter() - started
        outcomes = zip(batch, ours.outcomes(texts), theirs.outcomes(texts), strict=True)
        wrong = [passage for passage, one, other in outcomes if one != other]
        first = first or next(iter(wrong), None)
        size += sum(len(text.encode()) for text in texts)
        count, differing = count + len(batch), differing + len(wrong)
    if not count:
        raise ValueError(f"there is no text to compare in {', '.join(files)}")

    width = max(len(engine.name) for engine in pair)
    lines = [f"{count:,} text{'s' * (count != 1)}, {size:,} bytes"]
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
    stretch, tries = len(text) // 2, _SHRINK_TRIES
    while stretch and tries:
        start, before = 0, len(text)
        while start < len(text) and tries:
            tries -= 1
            if differs(shorter := text[:start] + text[start + stretch :]):
                text = shorter
            else:
                start += stretch
        if stretch > 1 or len(text) == before:
            stretch //= 2
    return text


def _batches(passages: Iterator[_Passage]) -> Iterator[Sequence[_Passage]]:
    batch: list[_Passage] = []
    size = 0
    for passage in passages:
        batch.append(passage)
        size += len(passage.text) + 1
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _read(path: str, field: str) -> Iterator[_Passage]:
    stem, extension = os.path.splitext(path.lower())
    is_json = (stem if extension in _OPENERS else path.lower()).endswith((".jsonl", ".ndjson"))
    try:
        with _OPENERS.get(extension, open)(path, "rt", encoding="utf-8-sig", newline="") as file:
            if is_json:
                for number, line in enumerate(file, 1):
                    if line.strip():
                        yield _Passage(
                            path, number, _text_of(line, field, f"{path}, line {number}")
                        )
            else:
                number = 1
                while lines := file.readlines(_PASSAGE_CHARACTERS):
                    yield _Passage(path, number, "".join(lines))
                    number += len(lines)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8; convert it to UTF-8 first") from None
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        raise ValueError(f"{path} can't be decompressed ({error}); get it again") from None


def _text_of(line: str, field: str, place: str) -> str:
    try:
        text: str = json.loads(line)[field]
        text.encode()
    except json.JSONDecodeError as error:
        raise ValueError(f"{place}: {error.msg}; put one JSON object on each line") from None
    except UnicodeEncodeError:
        raise ValueError(f"{place}: the text has half of a surrogate pair; remove it") from None
    except (AttributeError, KeyError, TypeError):
        raise ValueError(f"{place}: no string in {field!r}; name the field with --field") from None
    return text
