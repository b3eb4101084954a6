"""Finding and reading a tokenizer."""

import os

from ._files import StrPath
from ._tokenizer import Tokenizer


def load(source: StrPath, *, revision: str = "main", token: str | None = None) -> Tokenizer:
    """Loads a tokenizer from a file, a folder, or a model name on the Hugging Face Hub."""
    if os.path.isdir(source):
        return Tokenizer.from_file(os.path.join(source, "tokenizer.json"))
    if os.path.exists(source) or not isinstance(source, str):
        return Tokenizer.from_file(source)
    return Tokenizer.from_pretrained(source, revision, token)
