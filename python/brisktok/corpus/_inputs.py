"""Finding the input files, and dividing them into units of work."""

import errno
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import fsspec  # type: ignore[import-untyped]

from ._settings import CorpusError, Settings

FORMAT_OF = {
    **dict.fromkeys(["jsonl", "ndjson", "json"], "jsonl"),
    **dict.fromkeys(["txt", "text"], "text"),
    **dict.fromkeys(["parquet", "pq"], "parquet"),
    **dict.fromkeys(["arrow", "arrows", "feather", "ipc"], "arrow"),
}
COMPRESSION_OF = {"gz": "gzip", "gzip": "gzip", "zst": "zstd", "zstd": "zstd", "xz": "xz"}
# What file systems call the value that changes with a file's content, best first.
STAMPS = ("ETag", "etag", "generation", "blob_id", "mtime", "LastModified", "Last-Modified")
# Shard names have seven digits for the unit.
MAX_UNITS = 10**7

Info = dict[str, Any]


@dataclass(frozen=True)
class Source:
    """One input file, as it was when the job was planned."""

    fs: Any
    path: str
    size: int
    stamp: str
    format: str
    compression: str | None

    @property
    def name(self) -> str:
        return display_name(self.fs, self.path)

    def check_unchanged(self) -> None:
        if _version(self.fs.info(self.path)) != (self.size, self.stamp):
            raise CorpusError(f"{self.name} changed while the job ran: start again in a new folder")


@dataclass(frozen=True)
class Piece:
    """The records of a file that begin within a range of its bytes."""

    source: Source
    start: int
    stop: int

    @property
    def size(self) -> int:
        return self.stop - self.start


@dataclass(frozen=True)
class Unit:
    """Consecutive input that one worker turns into shards: whole files, or a piece of one."""

    number: int
    pieces: tuple[Piece, ...]

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self.pieces)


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


def find_sources(
    inputs: Iterable[str | os.PathLike[str]],
    input_format: str | None,
    is_output: Callable[[str], bool] = lambda name: False,
) -> tuple[list[Source], list[str]]:
    """The files to read, in order, and the names of those in folders whose kind is unknown."""
    sources: list[Source] = []
    ignored = []
    for given in inputs:
        fs, path = locate(given)
        before = len(sources)
        for info, in_folder in _expand(fs, path):
            name = display_name(fs, info["name"])
            stem, _, extension = info["name"].lower().rpartition(".")
            if compression := COMPRESSION_OF.get(extension):
                extension = stem.rpartition(".")[2]
            kind = input_format or FORMAT_OF.get(extension)
            if is_output(name):
                continue
            if kind is None and in_folder:
                ignored.append(name)
            elif info["type"] != "file":
                raise CorpusError(f"{name} is not a regular file: save its content in one")
            elif kind is None:
                raise CorpusError(f"{name}: its extension names no format: give --input-format")
            else:
                sources.append(Source(fs, info["name"], *_version(info), kind, compression))
        if len(sources) == before:
            known = ", ".join(f".{extension}" for extension in FORMAT_OF)
            hint = "" if input_format else f" ({known}); for other names give --input-format"
            raise CorpusError(f"{given} holds no file to read{hint}")
    if not sources:
        raise CorpusError("no input was given")
    return sources, ignored


def _version(info: Info) -> tuple[int, str]:
    return info["size"] or 0, next((str(info[key]) for key in STAMPS if info.get(key)), "")


def _expand(fs: Any, path: str) -> Iterator[tuple[Info, bool]]:
    """Each file that a path or pattern stands for, and whether it came from within a folder."""
    if fs.exists(path):
        matches = [fs.info(path)]
    else:
        fixed = re.split(r"[*?[]", path)[0]
        found = fs.glob(path, detail=True) if fixed != path else {}
        # As in a shell, only a pattern that spells the dot matches a hidden name.
        root = fixed.rpartition("/")[0]
        matches = [
            _follow(fs, found[name])
            for name in sorted(found)
            if _is_hidden(path, root) or not _is_hidden(name, root)
        ]
    if not matches:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), display_name(fs, path))
    # `**` matches a folder and also what is in it.
    seen = set()
    for match in matches:
        in_folder = match["type"] == "directory"
        for info in _walk(fs, match["name"]) if in_folder else [match]:
            if info["name"] not in seen:
                seen.add(info["name"])
                yield info, in_folder


def _walk(fs: Any, folder: str, above: tuple[str, ...] = ()) -> Iterator[Info]:
    real = os.path.realpath(folder) if is_local(fs) else folder
    if real in above:
        raise CorpusError(f"{folder} is a link to a folder that contains it")
    # Left to itself, fsspec passes over a local folder that it may not read.
    found = fs.find(folder, detail=True, **({"on_error": "raise"} if is_local(fs) else {}))
    for name in sorted(found):
        if _is_hidden(name, folder):
            continue
        info = _follow(fs, found[name])
        if info["type"] != "directory":
            yield info
        elif info.get("islink"):
            yield from _walk(fs, name, (*above, real))


def _follow(fs: Any, info: Info) -> Info:
    """A listing describes a link itself, not what it points to."""
    return fs.info(info["name"]) if info.get("islink") else info


def _is_hidden(name: str, root: str) -> bool:
    return "/." in name[len(root.rstrip("/")) :]


def plan_units(sources: list[Source], settings: Settings) -> list[Unit]:
    """Depends on the inputs and the settings alone, so any number of workers agree."""
    groups: list[list[Piece]] = []
    room = 0
    if sum(source.size for source in sources) // settings.unit_bytes > MAX_UNITS // 4:
        raise CorpusError(f"units of {settings.unit_bytes} bytes are too many: raise --unit-bytes")
    for source in sources:
        parts = -(-source.size // settings.unit_bytes) if _can_split(source, settings) else 1
        if parts > 1:
            cuts = [source.size * part // parts for part in range(parts + 1)]
            groups += ([Piece(source, *cuts[part : part + 2])] for part in range(parts))
            room = 0
            continue
        if room < max(source.size, 1):
            groups.append([])
            room = settings.unit_bytes
        groups[-1].append(Piece(source, 0, source.size))
        room -= source.size
    return [Unit(number, tuple(pieces)) for number, pieces in enumerate(groups)]


def _can_split(source: Source, settings: Settings) -> bool:
    return not source.compression and (source.format != "text" or settings.document_per == "line")
