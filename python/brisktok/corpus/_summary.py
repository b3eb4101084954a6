"""What a job returns."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Summary:
    """The totals of a whole job, with whatever earlier runs did of it."""

    files: int
    #: The size of the files, as they are stored.
    bytes: int
    documents: int
    tokens: int
    shards: int
    #: Bad records that were left out.
    skipped: int
    #: Files in input folders that were not read.
    ignored: tuple[str, ...]
    #: The part of `bytes` that earlier runs did.
    resumed: int
    seconds: float
    #: The token that was appended to each document.
    end_token: str | None = None
    #: The documents that hold the text of a special token. This and the fields below are None
    #: for a job that was begun with version 1 of the manifest.
    special_documents: int | None = None
    #: Lengths in tokens, by percentile: 0 is the shortest document, and 100 the longest.
    percentiles: dict[int, int] | None = None
    #: Bytes of text, without what a file's format adds or saves.
    bytes_per_token: float | None = None
    #: For conversations, the share of the tokens that are the assistant's, and so trained on.
    trained_share: float | None = None


def figures(statistics: dict[str, Any] | None, tokens: int, chat: bool) -> dict[str, Any]:
    """The summary's last fields, from the manifest's statistics."""
    if statistics is None:
        return {}
    return {
        "special_documents": statistics["special_documents"],
        "percentiles": {int(share): length for share, length in statistics["lengths"].items()},
        "bytes_per_token": statistics["text_bytes"] / tokens if tokens else None,
        "trained_share": statistics["assistant_tokens"] / tokens if tokens and chat else None,
    }
