"""Fetching a tokenizer's files from the Hugging Face Hub, and no weights."""

import glob
import logging
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

from . import _native

# A GGUF file's tokenizer is in its header, which is some megabytes of a file of many gigabytes.
_HEADER_BYTES = (16 << 20, 128 << 20)


def read(
    name: str,
    subfolder: str,
    revision: str,
    token: str | None,
    pattern: str | None,
    special_tokens: list[tuple[str, int]] | None,
) -> _native.Loaded:
    """Reads a repository's tokenizer. Errors name the repository, and not the cache."""
    prefix = "".join(f"{glob.escape(part)}/" for part in PurePosixPath(subfolder.strip("/")).parts)
    root = name
    try:
        first = [_native.TOKENIZER_FILES[0], *_native.CONFIG_FILES]
        root = download(name, [prefix + file for file in first], revision, token)
        folder = Path(root, subfolder.strip("/"))
        if rest := [prefix + file for file in _native.vocabulary_files(str(folder))]:
            root = download(name, rest, revision, token, ignored=[f"{prefix}*/*"])
            folder = Path(root, subfolder.strip("/"))
        try:
            return _native.read_path(folder, pattern, special_tokens)
        except (FileNotFoundError, ValueError):
            # A repository of GGUF files may have configs too, which ask for files that it lacks.
            fetched = (file for file in _native.TOKENIZER_FILES if file not in _native.WEIGHT_FILES)
            if not any(any(folder.glob(file)) for file in fetched):
                files = [f"{name}/{prefix}**/{file}" for file in _native.WEIGHT_FILES]
                if loaded := _read_gguf_header(files, revision, token, pattern, special_tokens):
                    return loaded
            if folder.is_dir():
                raise
            raise FileNotFoundError(
                f"{folder}: no tokenizer is here; if it is in a subfolder, name that"
            ) from None
    except Exception as error:
        _name_repository(error, name, root)
        raise


def _name_repository(error: Exception, name: str, cache: str) -> None:
    """Rewords an error in place, since the Hub's own kinds can't be made from a message."""
    if isinstance(error, OSError) and error.errno is not None:
        error.filename = str(error.filename or name).replace(cache, name)
        error.strerror = str(error.strerror).replace(cache, name)
    else:
        message = str(error).replace(cache, name)
        error.args = (message if name in message else f"{name}: {message}",)


def _matches(file: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(file, pattern) for pattern in patterns)


def download(
    name: str,
    files: list[str],
    revision: str = "main",
    token: str | None = None,
    ignored: Sequence[str] = (),
) -> str:
    """Fetches the files that match some patterns. Their folder may not exist if there are none."""
    from huggingface_hub import hf_hub_download, list_repo_files, snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    class Quiet(tqdm):
        """The files are small, and a bar would be drawn even when all of them are cached."""

        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs | {"disable": True})  # type: ignore[no-untyped-call]

    def is_news(record: logging.LogRecord) -> bool:
        """Finding none is no cause for a warning: a GGUF repository has none of these files."""
        return not record.getMessage().startswith("No files matched")

    log = logging.getLogger(snapshot_download.__module__)
    log.addFilter(is_news)
    try:
        return snapshot_download(
            name,
            revision=revision,
            token=token,
            allow_patterns=files,
            ignore_patterns=list(ignored),
            tqdm_class=Quiet,
        )
    except FileNotFoundError as error:
        if getattr(getattr(error.__cause__, "response", None), "status_code", None) != 404:
            raise
    finally:
        log.removeFilter(is_news)
    # Some mirrors list the files of a branch, but not those of the commit that it names.
    folder = name
    for file in list_repo_files(name, revision=revision, token=token):
        if _matches(file, files) and not _matches(file, ignored):
            path = hf_hub_download(name, file, revision=revision, token=token)
            folder = str(Path(path).parents[file.count("/")])
    return folder


def _read_gguf_header(
    files: list[str],
    revision: str,
    token: str | None,
    pattern: str | None,
    special_tokens: list[tuple[str, int]] | None,
) -> _native.Loaded | None:
    from huggingface_hub import HfFileSystem, constants

    if constants.HF_HUB_OFFLINE:
        return None
    hub = HfFileSystem(token=token)
    path = _native.model_gguf(
        [found for each in files for found in hub.glob(each, revision=revision)]
    )
    if path is None:
        return None
    usual, most = _HEADER_BYTES
    with hub.open(path, "rb", revision=revision) as file:
        start = file.read(usual)
        try:
            return _native.read_bytes(start, path, pattern, special_tokens)
        except ValueError:
            return _native.read_bytes(
                start + file.read(most - usual), path, pattern, special_tokens
            )
