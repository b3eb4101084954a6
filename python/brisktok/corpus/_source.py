"""One input: a file, local or remote, or a `datasets.Dataset`."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import fsspec  # type: ignore[import-untyped]

from ._settings import CorpusError

# What file systems call the value that changes with a file's content, best first.
STAMPS = ("ETag", "etag", "generation", "blob_id", "mtime", "LastModified", "Last-Modified")

Info = dict[str, Any]


@dataclass(frozen=True)
class Source:
    """An input as it was when the job was planned."""

    name: str
    size: int
    stamp: str
    format: str
    compression: str | None = None
    fs: Any = None
    path: str = ""
    dataset: Any = None

    @property
    def is_table(self) -> bool:
        return self.format in ("parquet", "arrow", "dataset")

    def check_unchanged(self) -> None:
        if self.fs and version(self.fs.info(self.path)) != (self.size, self.stamp):
            raise CorpusError(f"{self.name} changed while the job ran: run the job again")

    @contextmanager
    def open(self) -> Iterator[tuple[Any, Any]]:
        """The file as it is stored, and its content. Errors get the file's name."""
        try:
            with ExitStack() as stack:
                file = stored = self.dataset
                if self.fs:
                    file = stored = stack.enter_context(self.fs.open(self.path, "rb"))
                if self.compression:
                    file = stack.enter_context(_decompressed(stored, self.compression))
                yield stored, file
        except CorpusError as error:
            raise CorpusError(f"{self.name}: {error}") from None
        except Exception as error:
            # A fault of the system may pass, so it keeps its type, and Ray tries again.
            if isinstance(error, (ConnectionError, TimeoutError, MemoryError)):
                raise
            kind = " ".join(filter(None, [self.compression, self.format]))
            raise CorpusError(f"{self.name}: can't be read as {kind}: {error}") from error


def _decompressed(stored: Any, compression: str) -> Any:
    if compression != "zstd":
        return import_module("lzma" if compression == "xz" else compression).open(stored)
    zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    # Large dumps are made with `zstd --long=31`, which the default limit refuses.
    window = zstd.DecompressionParameter.window_log_max
    return zstd.open(stored, options={window: window.bounds()[1]})


def version(info: Info) -> tuple[int, str]:
    """A file's size and stamp."""
    return info["size"] or 0, next((str(info[key]) for key in STAMPS if info.get(key)), "")


def is_local(fs: Any) -> bool:
    return "file" in fs.protocol


def display_name(fs: Any, path: str) -> str:
    return path if is_local(fs) else str(fs.unstrip_protocol(path))


def locate(url: str | os.PathLike[str]) -> tuple[Any, str]:
    """The file system that a path or URL names, and the path within it."""
    try:
        fs, path = fsspec.core.url_to_fs(os.fspath(url))
    except (ImportError, ValueError) as error:
        raise CorpusError(f"{url}: {error}") from None
    return fs, path
