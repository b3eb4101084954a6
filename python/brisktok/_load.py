"""Finding and reading a tokenizer."""

import errno
import os
import re
import warnings
from collections.abc import Mapping
from pathlib import Path

from . import _hub, _native, _tiktoken
from ._files import StrPath
from ._tokenizer import Tokenizer

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


def load(
    source: StrPath,
    *,
    pattern: str | None = None,
    special_tokens: Mapping[str, int] | None = None,
    revision: str = "main",
    token: str | None = None,
    subfolder: StrPath = "",
) -> Tokenizer:
    """Loads a tokenizer in any format, from a file, a folder, or a name on the Hub or in tiktoken.

    A folder or a Hub name gives the model's ids, with its config and tokenizer class applied.
    `subfolder` is where in either the tokenizer is.

    `pattern` and `special_tokens` are tiktoken's, for ranks that aren't a well-known encoding.
    `revision` and `token` are the Hub's. It warns if a file leaves something to be assumed.
    """
    return tokenizer_of(read(source, pattern, special_tokens, revision, token, subfolder), source)


def tokenizer_of(loaded: _native.Loaded, source: StrPath) -> Tokenizer:
    for assumption in loaded.assumptions:
        warnings.warn(f"{os.fspath(source)}: {assumption}", stacklevel=3)
    return Tokenizer._wrap(loaded.tokenizer())


def read(
    source: StrPath,
    pattern: str | None = None,
    special_tokens: Mapping[str, int] | None = None,
    revision: str = "main",
    token: str | None = None,
    subfolder: StrPath = "",
) -> _native.Loaded:
    if not isinstance(source, str | bytes | os.PathLike):
        raise TypeError(f"source must be a path or a Hub name, not {type(source).__name__}")
    special = None if special_tokens is None else list(special_tokens.items())
    if os.path.exists(source):
        path = os.path.join(os.fsdecode(source), subfolder) if subfolder else source
        return _native.read_path(path, pattern, special)
    if _is_hub_name(source):
        if named := _tiktoken.read_named(str(source), pattern, special_tokens):
            return named
        return _hub.read(
            str(source), Path(subfolder or "").as_posix(), revision, token, pattern, special
        )
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(source))


def _is_hub_name(source: StrPath) -> bool:
    return (
        isinstance(source, str)
        and _HUB_NAME.fullmatch(source) is not None
        and not _native.has_tokenizer_extension(source)
    )
