"""The two sides that `verify` compares."""

from __future__ import annotations

import dataclasses
import importlib
import tempfile
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

from .. import Tokenizer, __version__, _export, load
from .._install import API_VERSION
from .._load import read, tokenizer_of


@dataclasses.dataclass(frozen=True)
class Outcome:
    """What a text gives. Two failures are equal, however they are worded."""

    ids: list[int] | None
    offsets: list[tuple[int, int]] | None = None
    error: str = dataclasses.field(default="", compare=False)


class Engine(ABC):
    name: str

    @abstractmethod
    def token(self, id_: int) -> str | None: ...

    @abstractmethod
    def _fastest(self, texts: list[str]) -> object: ...

    @abstractmethod
    def _encode(self, texts: list[str]) -> list[Outcome]: ...

    def race(self, texts: list[str]) -> None:
        """Gets the ids by the engine's fastest call. `outcomes` tells of any failure."""
        with suppress(Exception):
            self._fastest(texts)

    def outcomes(self, texts: list[str]) -> list[Outcome]:
        try:
            return self._encode(texts)
        except Exception as error:  # The reference raises nothing narrower.
            if len(texts) == 1:
                return [Outcome(None, error=str(error))]
            return [self.outcomes([text])[0] for text in texts]


class _Library(Engine):
    """Anything with the API of `tokenizers`."""

    def __init__(self, name: str, tokenizer: Any, *, offsets: bool, special: bool = True) -> None:
        self.name = name
        self._tokenizer = tokenizer
        self._offsets = offsets
        self._special = special
        tokenizer.no_truncation()
        tokenizer.no_padding()

    def token(self, id_: int) -> str | None:
        token: str | None = self._tokenizer.id_to_token(id_)
        return token

    def _fastest(self, texts: list[str]) -> object:
        calls = ("encode_flat", "encode_batch_fast", "encode_batch")
        call = next(name for name in calls if hasattr(self._tokenizer, name))
        return getattr(self._tokenizer, call)(texts, add_special_tokens=self._special)

    def _encode(self, texts: list[str]) -> list[Outcome]:
        rows = self._tokenizer.encode_batch(texts, add_special_tokens=self._special)
        return [Outcome(row.ids, row.offsets if self._offsets else None) for row in rows]


class _SentencePiece(Engine):
    def __init__(self, path: str) -> None:
        package = _installed("sentencepiece", "sentencepiece")
        self.name = f"sentencepiece {package.__version__}"
        self._model = package.SentencePieceProcessor(model_file=path)

    def token(self, id_: int) -> str:
        return str(self._model.id_to_piece(id_))

    def _fastest(self, texts: list[str]) -> object:
        return self._model.encode(texts)

    def _encode(self, texts: list[str]) -> list[Outcome]:
        return [Outcome(ids) for ids in self._model.encode(texts)]


def engines(source: str, against: str | None, pattern: str | None) -> tuple[Engine, Engine]:
    """brisktok with `source`, and what to compare it with. Both are warmed up."""
    loaded = read(source, pattern)
    tokenizer = tokenizer_of(loaded, source)
    name = f"brisktok {__version__}"
    format, path, _ = loaded.origin
    theirs: Engine
    if against is not None:
        ours = _Library(source, tokenizer, offsets=False)
        theirs = _Library(against, load(against), offsets=False)
    elif format == "sentencepiece":
        ours = _Library(name, tokenizer, offsets=False, special=False)
        theirs = _SentencePiece(str(path))
    else:
        theirs = _reference(tokenizer, str(path) if format == "json" else None)
        ours = _Library(name, tokenizer, offsets=True)
    for engine in (ours, theirs):
        engine.race(["Tables are built on first use."] * 2)
    return ours, theirs


def _reference(tokenizer: Tokenizer, path: str | None) -> Engine:
    """`tokenizers` with the file at `path`, or else with `tokenizer` converted for it."""
    package = _installed("tokenizers", f"tokenizers=={API_VERSION}")
    name = f"tokenizers {package.__version__}"
    if package.Tokenizer is Tokenizer or not hasattr(package.Tokenizer, "encode"):
        raise ValueError(
            f"`import tokenizers` gives {package.__file__}, which is not the reference; "
            f"install tokenizers=={API_VERSION}, or use --against"
        )
    try:
        if path is None:
            name = f"{name}, on a converted copy"
            with tempfile.TemporaryDirectory() as folder:
                (copy,) = _export.convert(tokenizer, folder, "json", None).save()
                reference = package.Tokenizer.from_file(copy)
        else:
            reference = package.Tokenizer.from_file(path)
        reference.encode_special_tokens = tokenizer.encode_special_tokens
        return _Library(name, reference, offsets=True)
    except Exception as error:
        raise ValueError(f"{name} can't read this tokenizer ({error}); use --against") from None


def _installed(module: str, requirement: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise ValueError(
            f"the reference is not installed; run `pip install {requirement}`, or use --against"
        ) from None
