"""Writing files so that no reader sees half of one."""

import os
from collections.abc import Mapping

from . import _native

StrPath = str | os.PathLike[str]


def write_atomically(path: StrPath, data: bytes) -> None:
    """Replaces the file's content whole, or raises and leaves it as it was."""
    _native.write_files([(path, data)])


def write_together(files: Mapping[str, bytes]) -> None:
    """As `write_atomically`, replacing none of the files until all have been written."""
    _native.write_files(list(files.items()))
