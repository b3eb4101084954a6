"""Models, which turn one word into tokens."""

from __future__ import annotations

import json
import os
import warnings
from typing import Any, TypeGuard

from . import _checks, _component, _files, _native, _pickling
from ._compat.pre_tokenized import Token
from .trainers import _trainers
from .trainers._trainers import Trainer

_Vocab = dict[str, int]
_Merges = list[tuple[str, str]]

_optional_text = _checks.optional(_checks.text)


def _is_path(value: object) -> TypeGuard[_files.StrPath]:
    return isinstance(value, str | os.PathLike)


class Model(_component.Component[_native.Model], slot="model"):
    """The base class of models. By itself it is an empty BPE."""

    def __init__(self) -> None:
        self._hold(BPE()._handle)

    def _settings(self) -> dict[str, Any]:
        return self._handle.settings()

    def _with_settings(self, settings: dict[str, Any]) -> _native.Model:
        return self._handle.with_settings(settings)

    def _parse(self, document: str) -> _native.Model:
        return _native.Model(document)

    def tokenize(self, sequence: str) -> list[Token]:
        """The tokens of one word."""
        return [Token(*token) for token in self._handle.tokenize(sequence)]

    def token_to_id(self, token: str) -> int | None:
        return self._handle.token_to_id(token)

    def id_to_token(self, id: int) -> str | None:
        return self._handle.id_to_token(id)

    def save(
        self, folder: _files.StrPath, prefix: str | None = None, name: str | None = None
    ) -> list[str]:
        """Writes the model's own files, such as vocab.json and merges.txt, and lists them."""
        if name is not None:
            warnings.warn("`name` is now called `prefix`", DeprecationWarning, stacklevel=2)
            prefix = name if prefix is None else prefix
        start = "" if prefix is None else f"{prefix}-"
        contents = _model_files(json.loads(self._handle.to_json()))
        files = {os.path.join(folder, start + end): text.encode() for end, text in contents.items()}
        _native.write_files(list(files.items()))
        return list(files)

    def get_trainer(self) -> Trainer:
        """A trainer for this kind of model, with the default options."""
        return _trainers.default_trainer(self._handle.type_name)

    def _clear_cache(self) -> None:
        """The cache is each tokenizer's, and setting its limit empties it."""
        tokenizer: Any
        for tokenizer in list(self._owners):
            tokenizer.cache_limit = tokenizer.cache_limit

    def _resize_cache(self, capacity: int) -> None:
        """`capacity` counts words, where `Tokenizer.cache_limit` counts bytes."""
        bytes_per_word = 64
        tokenizer: Any
        for tokenizer in list(self._owners):
            tokenizer.cache_limit = _checks.count("capacity", capacity) * bytes_per_word


def _model_files(model: dict[str, Any]) -> dict[str, str]:
    if model["type"] == "Unigram":
        return {"unigram.json": json.dumps(model, ensure_ascii=False, indent=2)}
    if model["type"] == "WordPiece":
        return {"vocab.txt": "".join(f"{token}\n" for token in model["vocab"])}
    files = {"vocab.json": json.dumps(model["vocab"], ensure_ascii=False, separators=(",", ":"))}
    if model["type"] == "BPE":
        lines = (f"{left} {right}\n" for left, right in model["merges"])
        files["merges.txt"] = "#version: 0.2\n" + "".join(lines)
    return files


def _check_dropout(name: str, value: object) -> float:
    if not 0 <= (dropout := _checks.number(name, value)) <= 1:
        raise ValueError(f"{name} must be from 0 to 1, not {dropout}")
    return dropout


class BPE(Model):
    """Byte-pair encoding. `vocab` and `merges` are both data, or both paths."""

    dropout = _component.Setting[float | None](_checks.optional(_check_dropout))
    unk_token = _component.Setting[str | None](_optional_text)
    continuing_subword_prefix = _component.Setting[str | None](_optional_text)
    end_of_word_suffix = _component.Setting[str | None](_optional_text)
    fuse_unk = _component.Setting[bool](_checks.flag)
    byte_fallback = _component.Setting[bool](_checks.flag)
    ignore_merges = _component.Setting[bool](_checks.flag)

    def __init__(
        self,
        vocab: _Vocab | _files.StrPath | None = None,
        merges: _Merges | _files.StrPath | None = None,
        cache_capacity: int | None = None,
        dropout: float | None = None,
        unk_token: str | None = None,
        continuing_subword_prefix: str | None = None,
        end_of_word_suffix: str | None = None,
        fuse_unk: bool | None = None,
        byte_fallback: bool = False,
        ignore_merges: bool = False,
        **unknown: object,
    ) -> None:
        _checks.warn_unknown(unknown)
        _checks.optional(_checks.count)("cache_capacity", cache_capacity)
        if (vocab is None) != (merges is None):
            raise ValueError("give both `vocab` and `merges`, or neither")
        if _is_path(vocab) and _is_path(merges):
            vocab, merges = self.read_file(vocab, merges)
        elif _is_path(vocab) or _is_path(merges):
            raise ValueError("`vocab` and `merges` must be both data or both paths")
        settings = self._checked(
            dropout=dropout,
            unk_token=unk_token,
            continuing_subword_prefix=continuing_subword_prefix,
            end_of_word_suffix=end_of_word_suffix,
            fuse_unk=fuse_unk is not None and fuse_unk,
            byte_fallback=byte_fallback,
            ignore_merges=ignore_merges,
        )
        self._hold(_native.Model.bpe(vocab, merges, settings))

    @staticmethod
    def read_file(vocab: _files.StrPath, merges: _files.StrPath) -> tuple[_Vocab, _Merges]:
        """Reads a vocab.json and a merges.txt."""
        return _native.read_vocab_json(vocab), _native.read_merges_txt(merges)

    @classmethod
    def from_file(cls, vocab: _files.StrPath, merges: _files.StrPath, **kwargs: Any) -> BPE:
        return cls(*cls.read_file(vocab, merges), **kwargs)


class WordPiece(Model):
    """Longest match first, as in BERT. `vocab` is a dict, or the path of a vocab.txt."""

    unk_token = _component.Setting[str](_checks.text)
    max_input_chars_per_word = _component.Setting[int](_checks.count)
    continuing_subword_prefix = _component.Setting[str](_checks.text)

    def __init__(
        self,
        vocab: _Vocab | _files.StrPath | None = None,
        unk_token: str = "[UNK]",
        max_input_chars_per_word: int = 100,
        continuing_subword_prefix: str = "##",
        **unknown: object,
    ) -> None:
        _checks.warn_unknown(unknown)
        if _is_path(vocab):
            vocab = self.read_file(vocab)
        settings = self._checked(
            unk_token=unk_token,
            max_input_chars_per_word=max_input_chars_per_word,
            continuing_subword_prefix=continuing_subword_prefix,
        )
        self._hold(_native.Model.word_piece(vocab, settings))

    @staticmethod
    def read_file(vocab: _files.StrPath) -> _Vocab:
        return _native.read_vocab_txt(vocab)

    @classmethod
    def from_file(cls, vocab: _files.StrPath, **kwargs: Any) -> WordPiece:
        return cls(cls.read_file(vocab), **kwargs)


class WordLevel(Model):
    """One token for each word. `vocab` is a dict, or the path of a vocab.json."""

    unk_token = _component.Setting[str](_checks.text)

    def __init__(
        self, vocab: _Vocab | _files.StrPath | None = None, unk_token: str | None = None
    ) -> None:
        if _is_path(vocab):
            vocab = self.read_file(vocab)
        settings = self._checked(unk_token="<unk>" if unk_token is None else unk_token)
        self._hold(_native.Model.word_level(vocab, settings))

    @staticmethod
    def read_file(vocab: _files.StrPath) -> _Vocab:
        return _native.read_vocab_json(vocab)

    @classmethod
    def from_file(cls, vocab: _files.StrPath, unk_token: str | None = None) -> WordLevel:
        return cls(cls.read_file(vocab), unk_token)


class Unigram(Model):
    """The most probable cut. `vocab` lists `(token, log probability)` in id order.

    With `alpha`, cuts are sampled instead: from all, or from the `nbest_size` best.
    """

    alpha = _component.Setting[float | None](_checks.optional(_checks.number))
    nbest_size = _component.Setting[int | None](_checks.optional(_checks.count))

    def __init__(
        self,
        vocab: list[tuple[str, float]] | None = None,
        unk_id: int | None = None,
        byte_fallback: bool | None = None,
        alpha: float | None = None,
        nbest_size: int | None = None,
    ) -> None:
        if vocab is None:
            if unk_id is not None:
                raise ValueError("`unk_id` needs a `vocab`")
            vocab = [("<unk>", 0.0)]
            unk_id = 0
            byte_fallback = False
        unk_id = _checks.optional(_checks.token_id)("unk_id", unk_id)
        byte_fallback = byte_fallback is not None and _checks.flag("byte_fallback", byte_fallback)
        settings = self._checked(alpha=alpha, nbest_size=nbest_size)
        self._hold(_native.Model.unigram(vocab, unk_id, byte_fallback, settings))

    def __reduce__(self) -> tuple[Any, ...]:
        return _pickling.reduce(self, self._settings())
