"""The texts that `verify` compares, read from the user's files as a corpus job reads them."""

import dataclasses
import io
from collections.abc import Iterable, Iterator

_PASSAGE_CHARACTERS = 1 << 13
_BATCH_CHARACTERS = 1 << 21


@dataclasses.dataclass(frozen=True)
class Passage:
    """A record's text, or some whole lines of plain text, with the line or row where it starts."""

    path: str
    line: int
    text: str


def read_batches(
    inputs: Iterable[str], field: str, input_format: str | None
) -> Iterator[list[Passage]]:
    batch: list[Passage] = []
    size = 0
    for passage in _passages(inputs, field, input_format):
        batch.append(passage)
        size += len(passage.text) + 1
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch


def _passages(inputs: Iterable[str], field: str, input_format: str | None) -> Iterator[Passage]:
    from ..corpus._documents import read_documents
    from ..corpus._settings import Settings

    settings = Settings(input_format=input_format, field=field, on_error="skip")
    for documents in read_documents(inputs, settings):
        for bad in documents.skipped:
            word = "row" if "row" in bad else "line"
            raise ValueError(f"{bad['file']}, {word} {bad[word]}: {bad['reason']}")
        for text, (source, line) in zip(documents.texts, documents.sources, strict=True):
            if source.format != "text":
                yield Passage(source.name, line, text)
                continue
            file = io.StringIO(text, newline="")
            while lines := file.readlines(_PASSAGE_CHARACTERS):
                yield Passage(source.name, line, "".join(lines))
                line += len(lines)
