"""Fetching a tokenizer's files from the Hugging Face Hub, and no weights."""

import os
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from . import _native

# A GGUF file's tokenizer is in its header, which is some megabytes of a file of many gigabytes.
_GGUF = "*.gguf"
_HEADER_BYTES = (16 << 20, 128 << 20)


def read(
    name: str,
    revision: str,
    token: str | None,
    pattern: str | None,
    special_tokens: list[tuple[str, int]] | None,
) -> _native.Loaded:
    best, *others = (each for each in _native.TOKENIZER_FILES if each != _GGUF)
    for files in ([best, *_native.CONFIG_FILES], [*others, "*.meta.json"]):
        folder = download(name, files, revision, token)
        if os.path.exists(os.path.join(folder, best)):
            break
    try:
        return _native.read_path(folder, pattern, special_tokens)
    except FileNotFoundError:
        if loaded := _read_gguf_header(name, revision, token):
            return loaded
        raise


def download(name: str, files: list[str], revision: str = "main", token: str | None = None) -> str:
    """Fetches the files that match some patterns. Their folder may not exist if there are none."""
    from huggingface_hub import hf_hub_download, list_repo_files, snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    class Quiet(tqdm):
        """The files are small, and a bar would be drawn even when all of them are cached."""

        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs | {"disable": True})  # type: ignore[no-untyped-call]

    try:
        return snapshot_download(
            name, revision=revision, token=token, allow_patterns=files, tqdm_class=Quiet
        )
    except FileNotFoundError as error:
        if getattr(getattr(error.__cause__, "response", None), "status_code", None) != 404:
            raise
    # Some mirrors list the files of a branch, but not those of the commit that it names.
    folder = name
    for file in list_repo_files(name, revision=revision, token=token):
        if any(fnmatchcase(file, pattern) for pattern in files):
            path = hf_hub_download(name, file, revision=revision, token=token)
            folder = str(Path(path).parents[file.count("/")])
    return folder


def _read_gguf_header(name: str, revision: str, token: str | None) -> _native.Loaded | None:
    from huggingface_hub import HfFileSystem, constants

    if constants.HF_HUB_OFFLINE:
        return None
    hub = HfFileSystem(token=token)
    paths = sorted(hub.glob(f"{name}/**/{_GGUF}", revision=revision))
    path = next((path for path in paths if "mmproj" not in path), None)
    if path is None:
        return None
    usual, most = _HEADER_BYTES
    with hub.open(path, "rb", revision=revision) as file:
        start = file.read(usual)
        try:
            return _native.read_bytes(start, path)
        except ValueError:
            return _native.read_bytes(start + file.read(most - usual), path)
