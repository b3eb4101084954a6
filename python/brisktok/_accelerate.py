"""Switching one object of another library to brisktok."""

from typing import TypeVar

from . import _tiktoken
from ._transformers import adopted

T = TypeVar("T")


def accelerate(tokenizer: T) -> T:
    """Switches a loaded transformers tokenizer or tiktoken `Encoding` in place, and returns it.

    It takes the pipeline as it is now, edits included. A second call does nothing.
    """
    if _tiktoken.is_encoding(tokenizer):
        _tiktoken.accelerate(tokenizer)
    else:
        adopted.accelerate(tokenizer)
    return tokenizer
