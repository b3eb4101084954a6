"""Finding the inputs: which files a path stands for, their formats, and which are left out."""

import errno
import json
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from .._files import StrPath
from .._printing import plural, printable
from ._settings import CorpusError, Settings
from ._source import Info, Source, display_name, is_local, locate, version

FORMAT_OF = {
    **dict.fromkeys(["jsonl", "ndjson", "json"], "jsonl"),
    **dict.fromkeys(["txt", "text"], "text"),
    **dict.fromkeys(["csv", "tsv"], "csv"),
    **dict.fromkeys(["parquet", "pq"], "parquet"),
    **dict.fromkeys(["arrow", "arrows", "feather", "ipc"], "arrow"),
}
#: The formats that can't hold a conversation.
NO_CHAT = ("text", "csv")
COMPRESSION_OF = {
    **dict.fromkeys(["gz", "gzip"], "gzip"),
    **dict.fromkeys(["zst", "zstd"], "zstd"),
    "xz": "xz",
    "bz2": "bz2",
}


class Dataset(Protocol):
    """A `datasets.Dataset`. That package is never imported here."""

    def with_format(self) -> Any: ...


Inputs = StrPath | Dataset | Iterable[StrPath | Dataset]


class FilesLeftOut(UserWarning):
    """Some files in an input folder are not read."""


@dataclass(frozen=True)
class Found:
    #: What to read, in order.
    sources: list[Source]
    #: The names of the files in input folders that are left out.
    ignored: list[str]

    @property
    def size(self) -> int:
        return sum(source.size for source in self.sources)

    def warn(self) -> None:
        if self.ignored:
            names = ", ".join(self.ignored[:5]) + (", ..." if self.ignored[5:] else "")
            files = plural(len(self.ignored), "file")
            message = f"Ignored {files} (to read one, name it, or see --input-format): {names}"
            warnings.warn(printable(message), FilesLeftOut, stacklevel=3)


def find_sources(
    inputs: Inputs,
    settings: Settings,
    is_output: Callable[[str], bool] = lambda name: False,
    unknown_format: str | None = None,
    also: tuple[str, ...] = (),
) -> Found:
    """`unknown_format` is for a file whose extension names none, if it is asked for by name or
    ends with one of `also`."""
    sources: list[Source] = []
    ignored: dict[str, str] = {}
    taken: set[str] = set()
    for number, given in enumerate(_listed(inputs), 1):
        if _is_dataset(given):
            sources.append(_dataset(given, f"<dataset {number}>"))
            continue
        fs, path = locate(given)
        files = [each for each in _expand(fs, path) if not is_output(each.name)]
        found = _choose(files, settings, unknown_format, also)
        if not found.sources:
            known = ", ".join(f".{extension}" for extension in FORMAT_OF)
            hint = f" ({known}); for other names give --input-format"
            raise CorpusError(
                f"{given} holds no file to read{'' if settings.input_format else hint}"
            )
        ignored |= {name: _identity(fs, name) for name in found.ignored}
        # Within one input, links to one file are files of their own, as in the Hub's cache.
        identities = [_identity(fs, source.name) for source in found.sources]
        pairs = zip(found.sources, identities, strict=True)
        sources += (source for source, identity in pairs if identity not in taken)
        taken.update(identities)
    if not sources:
        raise CorpusError("no input was given")
    return Found(sources, [name for name, identity in ignored.items() if identity not in taken])


def _listed(inputs: Any) -> Iterable[Any]:
    if isinstance(inputs, dict):
        raise CorpusError(f"give one split of the dataset, or a list of them: {list(inputs)}")
    return [inputs] if isinstance(inputs, (str, os.PathLike)) or _is_dataset(inputs) else inputs


def _identity(fs: Any, name: str) -> str:
    return os.path.realpath(name) if is_local(fs) else name


def _is_dataset(given: object) -> bool:
    return isinstance(given, getattr(sys.modules.get("datasets"), "Dataset", ()))


def _dataset(dataset: Any, name: str) -> Source:
    if dataset.format["type"] == "custom":
        raise CorpusError(f"{name} has a transform, which a job can't run: apply it with map")
    size = dataset.data.nbytes * len(dataset) // max(len(dataset.data), 1)
    return Source(name, size, dataset._fingerprint, "dataset", dataset=dataset)


@dataclass(frozen=True)
class _File:
    fs: Any
    info: Info
    #: The input folder that it was found in. None if a path or pattern names the file itself.
    folder: str | None

    @property
    def name(self) -> str:
        return display_name(self.fs, self.info["name"])

    def kind(self) -> tuple[str | None, str | None]:
        """The format and the compression that its extension names."""
        stem, _, extension = self.info["name"].lower().rpartition(".")
        if compression := COMPRESSION_OF.get(extension):
            extension = stem.rpartition(".")[2]
        return FORMAT_OF.get(extension), compression


def _choose(
    files: list[_File], settings: Settings, unknown_format: str | None, also: tuple[str, ...]
) -> Found:
    described, unlisted = _saved_datasets(files)
    files = [file for file in files if file.name not in described]
    # Beside other inputs, a CSV file is most likely a table about them.
    mixed = {file.folder for file in files if file.kind()[0] not in (None, "csv")}
    found = Found([], [])
    for file in files:
        format, compression = file.kind()
        if file.folder is None or file.name.lower().endswith(also):
            format = format or unknown_format
        elif (format == "csv" and file.folder in mixed) or (settings.chat and format in NO_CHAT):
            format = None
        format = settings.input_format or format
        if file.name in unlisted or (format is None and file.folder is not None):
            found.ignored.append(file.name)
        elif file.info["type"] != "file":
            raise CorpusError(f"{file.name} is not a regular file: save its content in one")
        elif format is None:
            raise CorpusError(f"{file.name}: its extension names no format: give --input-format")
        elif settings.chat and format in NO_CHAT:
            raise CorpusError(f"{file.name}: conversations must be in JSON, Parquet or Arrow")
        else:
            size, stamp = version(file.info)
            path = file.info["name"]
            found.sources.append(Source(file.name, size, stamp, format, compression, file.fs, path))
    return found


def _saved_datasets(files: list[_File]) -> tuple[set[str], set[str]]:
    """The files with which `datasets` describes its folders, and those that it doesn't list.

    The second are mostly what `map` caches there: the same rows again, or others.
    """
    by_name = {file.name: file for file in files}
    arrow_files: dict[str, list[str]] = {}
    for name in by_name:
        if name.endswith(".arrow"):
            arrow_files.setdefault(name.rpartition("/")[0], []).append(name)
    described: set[str] = set()
    unlisted: set[str] = set()
    for folder, names in arrow_files.items():
        if f"{folder}/dataset_info.json" not in by_name:
            continue
        described |= {f"{folder}/dataset_info.json", f"{folder}/state.json"}
        described.add(f"{folder.rpartition('/')[0]}/dataset_dict.json")
        if state := by_name.get(f"{folder}/state.json"):
            unlisted |= set(names) - {f"{folder}/{name}" for name in _data_files(state, by_name)}
        else:
            unlisted |= {name for name in names if name.startswith(f"{folder}/cache-")}
    return described, unlisted


def _data_files(state: _File, by_name: dict[str, _File]) -> list[str]:
    try:
        listed = json.loads(state.fs.cat_file(state.info["name"]))["_data_files"]
        names = [each["filename"] for each in listed]
    except (KeyError, TypeError, ValueError):
        raise CorpusError(f"{state.name} lists no data files: save the dataset again") from None
    for name in names:
        if state.folder and f"{state.name.rpartition('/')[0]}/{name}" not in by_name:
            raise CorpusError(f"{state.name} lists {name}, which is missing: copy it again")
    return names


def _expand(fs: Any, path: str) -> Iterator[_File]:
    """Each file that a path or pattern stands for."""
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
        folder = match["name"] if match["type"] == "directory" else None
        for info in [match] if folder is None else _walk(fs, folder):
            if info["name"] not in seen:
                seen.add(info["name"])
                yield _File(fs, info, folder)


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
