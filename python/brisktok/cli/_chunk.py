"""`brisktok chunk`."""

import json
from typing import Any

import click

from .. import Chunks, load, set_num_threads
from .._printing import printable
from . import _jobs
from ._text import pattern_option, special_tokens_option, write_line


@click.command()
@click.argument("tokenizer")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "--max-tokens",
    type=click.IntRange(min=1),
    metavar="N",
    help="The most tokens in a chunk.  [default: what the model reads]",
)
@click.option(
    "--overlap",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="The most tokens that a chunk shares with the one before.  [default: 0]",
)
@click.option(
    "--markdown",
    is_flag=True,
    help="Prefer headings, and keep code blocks, tables and list items whole where they fit. "
    "Read the .md files in folders too.",
)
@special_tokens_option
@_jobs.reading_options
@pattern_option
def chunk(
    tokenizer: str,
    inputs: tuple[str, ...],
    max_tokens: int | None,
    overlap: int,
    markdown: bool,
    special_tokens: bool,
    threads: int | None,
    pattern: str | None,
    **reading: Any,
) -> None:
    """Cut documents into chunks that fit a token budget, and print them as JSON Lines.

    An INPUT is a file, a folder, a glob or a URL, as for `corpus`. Each line has a chunk's source
    file, its document's line or row there, its span in that document's characters, its count of
    tokens and its text.
    """
    from ..corpus._documents import read_documents
    from ..corpus._settings import Settings

    settings = Settings(**_jobs.reading_arguments(**reading))
    model = load(tokenizer, pattern=pattern)
    if threads is not None:
        set_num_threads(threads)

    def cut(texts: list[str]) -> Chunks:
        return model.chunk(texts, max_tokens, overlap, markdown, special_tokens)

    cut([])  # refuses a bad budget before any input is read
    with _jobs.plain_warnings():
        for documents in read_documents(inputs, settings, (".md", ".markdown") * markdown):
            places = [(source.name, line) for source, line in documents.sources]
            try:
                chunks = cut(documents.texts)
            except ValueError:
                # Again one by one, to name the document.
                for (name, line), text in zip(places, documents.texts, strict=True):
                    try:
                        cut([text])
                    except ValueError as error:
                        reason = str(error).removeprefix("row 0: ")
                        raise ValueError(f"{name}, line {line}: {reason}") from None
                raise
            _print_chunks(chunks, places)
            for skipped in documents.skipped:
                click.echo(printable(f"Skipped a bad record: {json.dumps(skipped)}"), err=True)


def _print_chunks(chunks: Chunks, places: list[tuple[str, int]]) -> None:
    quote = json.JSONEncoder(ensure_ascii=False).encode
    details = zip(chunks.spans.tolist(), chunks.counts.tolist(), strict=True)
    lines = []
    for (name, line), texts in zip(places, chunks, strict=True):
        source = f'"source": {json.dumps(name)}, "line": {line}'
        for text, (span, count) in zip(texts, details, strict=False):
            lines.append(f'{{{source}, "span": {span}, "count": {count}, "text": {quote(text)}}}')
    if lines:
        printed = "\n".join(lines)
        # JSON allows these in a string, but many readers would end the line there.
        for separator in "\x85\u2028\u2029":
            printed = printed.replace(separator, f"\\u{ord(separator):04x}")
        write_line(printed)
