"""Standing in for tiktoken's engine. Its `Encoding`, registry, plugins and downloads stay."""

from __future__ import annotations

import binascii
import functools
import importlib
import importlib.util
import os
import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from . import _native

# The sets of allowed special tokens that one encoding keeps an encoder for.
_KEPT_ENCODERS = 32


def _read(ranks: Mapping[bytes, int], special: Mapping[str, int], pattern: str) -> _native.Loaded:
    spell = functools.partial(binascii.b2a_base64, newline=False)
    lines = [b"%b %d\n" % (spell(token) or b"=", rank) for token, rank in ranks.items()]
    return _native.read_bytes(b"".join(lines), "ranks", pattern, list(special.items()))


def _allowing(
    ordinary: _native.RankEncoder, special: Mapping[str, int], allowed: frozenset[str]
) -> _native.RankEncoder:
    if not all(isinstance(text, str) for text in allowed):
        raise TypeError("allowed_special must hold only str")
    return ordinary.allowing([(text, id) for text, id in special.items() if text in allowed])


class Engine:
    """What an `Encoding` has as its `_core_bpe`."""

    def __init__(
        self,
        ranks: Mapping[bytes, int],
        special: Mapping[str, int],
        pattern: str,
        make_theirs: Callable[[], Any],
    ) -> None:
        if any(bytes([byte]) not in ranks for byte in range(256)):
            raise ValueError("some bytes have no rank")
        if "" in special or not set(special.values()).isdisjoint(ranks.values()):
            raise ValueError("a special token is empty, or has the id of another token")
        self._ranks = ranks
        self._special = dict(special)
        self._special_start = os.path.commonprefix(list(special))
        self._make_theirs = make_theirs
        ordinary = _native.RankEncoder(_read(ranks, {}, pattern))
        self._allowing = functools.lru_cache(_KEPT_ENCODERS)(
            functools.partial(_allowing, ordinary, self._special)
        )
        whole = self._allowing(frozenset(special))
        self.encode_ordinary = ordinary.encode
        self.decode_bytes = whole.decode_bytes
        self.decode_single_token_bytes = whole.decode_single_token_bytes

    def _encoder(self, text: str, allowed_special: object) -> _native.RankEncoder:
        if not isinstance(allowed_special, set | frozenset):
            str.encode(text)  # tiktoken blames a bad text first
            raise TypeError(f"allowed_special must be a set, not {type(allowed_special).__name__}")
        return self._allowing(frozenset(allowed_special))

    def encode(self, text: str, allowed_special: object) -> list[int]:
        if type(allowed_special) is set and not allowed_special:
            return self.encode_ordinary(text)
        return self._encoder(text, allowed_special).encode(text)

    def encode_to_tiktoken_buffer(self, text: str, allowed_special: object) -> bytes:
        return self._encoder(text, allowed_special).encode_to_buffer(text)

    def encode_single_token(self, piece: bytes) -> int:
        if not isinstance(piece, bytes):
            raise TypeError(f"the token must be str or bytes, not {type(piece).__name__}")
        id = self._ranks.get(piece)
        if id is None and (id := self._special.get(piece.decode(errors="surrogateescape"))) is None:
            raise KeyError(piece)
        return id

    def token_byte_values(self) -> list[bytes]:
        return sorted(self._ranks)

    @functools.cached_property
    def _theirs(self) -> Any:
        return self._make_theirs()

    def __getattr__(self, name: str) -> Any:
        """The calls that tiktoken marks as unstable or private run on its own engine."""
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self._theirs, name)


@functools.cache
def _add_short_path() -> None:
    """Spares a plain `encode` its search for special tokens, a third of a short call's time."""
    cls = sys.modules["tiktoken"].Encoding
    ordinary = cls.encode

    @functools.wraps(ordinary)
    def encode(self: Any, text: Any, **options: Any) -> Any:
        engine = self._core_bpe
        if not options and type(engine) is Engine and type(text) is str:
            start = engine._special_start
            # One character is much quicker to look for than two.
            if start[:1] not in text or start not in text:
                try:
                    return engine.encode_ordinary(text)
                except UnicodeEncodeError:
                    pass  # tiktoken mends the text
        return ordinary(self, text, **options)

    cls.encode = encode


def _engine(
    ranks: Mapping[bytes, int],
    special: Mapping[str, int],
    pattern: str,
    make_theirs: Callable[[], Any],
) -> Any:
    _add_short_path()
    try:
        return Engine(ranks, special, pattern, make_theirs)
    except (OverflowError, TypeError, ValueError) as error:
        reason = str(error)
    theirs = make_theirs()  # which raises as usual if the encoding is invalid
    warnings.warn(f"this encoding stays on tiktoken's engine: {reason}", stacklevel=3)
    return theirs


def _their_class() -> Any:
    make = importlib.import_module("tiktoken._tiktoken").CoreBPE
    return getattr(make, "replaced", make)


def is_encoding(value: object) -> bool:
    tiktoken = sys.modules.get("tiktoken")
    return tiktoken is not None and isinstance(value, tiktoken.Encoding)


def accelerate(encoding: Any) -> None:
    if not isinstance(theirs := encoding._core_bpe, Engine):
        parts = (encoding._mergeable_ranks, encoding._special_tokens, encoding._pat_str)
        encoding._core_bpe = _engine(*parts, lambda: theirs)


def install() -> None:
    """Switches every encoding made from now on, and those in tiktoken's registry."""
    theirs = _their_class()

    def make(ranks: Mapping[bytes, int], special: Mapping[str, int], pattern: str) -> Any:
        return _engine(ranks, special, pattern, lambda: theirs(ranks, special, pattern))

    vars(make)["replaced"] = theirs
    vars(sys.modules["tiktoken._tiktoken"])["CoreBPE"] = make
    for encoding in list(sys.modules["tiktoken.registry"].ENCODINGS.values()):
        accelerate(encoding)


def read_named(
    name: str, pattern: str | None, special: Mapping[str, int] | None
) -> _native.Loaded | None:
    """One of tiktoken's encodings, if it is installed and has one of that name."""
    if "/" in name or name == "gpt2" or not importlib.util.find_spec("tiktoken"):
        return None
    tiktoken = importlib.import_module("tiktoken")
    if name not in tiktoken.list_encoding_names():
        return None
    # Unlike `get_encoding`, this builds no engine and keeps no ranks.
    parts = tiktoken.registry.ENCODING_CONSTRUCTORS[name]()
    special = parts["special_tokens"] if special is None else special
    return _read(parts["mergeable_ranks"], special, pattern or parts["pat_str"])
