"""Decoders, which turn tokens back into text."""

from __future__ import annotations

from typing import Any

from . import _checks, _component, _settings
from ._native import DecodeStream as DecodeStream


class Decoder(_component.Stage, slot="decoder"):
    """The base class of decoders."""

    @staticmethod
    def custom(decoder: Any) -> Decoder:
        """Wraps an object whose `decode_chain(tokens)` returns the list of strings to join."""
        custom: Decoder = Decoder._custom(lambda tokens: decoder.decode_chain(tokens))
        return custom

    def decode(self, tokens: list[str]) -> str:
        return self._handle.decode(tokens)


class ByteFallback(Decoder):
    """Turns tokens such as `<0x61>` into the text that their bytes spell."""


class Fuse(Decoder):
    """Joins all tokens into one."""


class ByteLevel(Decoder):
    """Turns byte-level characters back into the text that their bytes spell."""

    def __init__(self, **_ignored: object) -> None:
        self._configure({"add_prefix_space": True, "trim_offsets": True, "use_regex": True})


class Metaspace(_settings.MetaspaceSettings, Decoder):
    """Turns the marker back into spaces."""


class Replace(_settings.ReplaceSettings, Decoder):
    """Replaces each match of a pattern, token by token."""


class WordPiece(Decoder):
    """Joins tokens with spaces, except before one that has the prefix."""

    prefix = _component.Setting[str](_checks.text)
    cleanup = _component.Setting[bool](_checks.flag)

    def __init__(self, prefix: str = "##", cleanup: bool = True) -> None:
        self._configure(prefix=prefix, cleanup=cleanup)


class BPEDecoder(Decoder):
    """Turns the end-of-word suffix into a space."""

    suffix = _component.Setting[str](_checks.text)

    def __init__(self, suffix: str = "</w>") -> None:
        self._configure(suffix=suffix)


class CTC(Decoder):
    """Drops repeats and padding from the output of a speech model."""

    pad_token = _component.Setting[str](_checks.text)
    word_delimiter_token = _component.Setting[str](_checks.text)
    cleanup = _component.Setting[bool](_checks.flag)

    def __init__(
        self, pad_token: str = "<pad>", word_delimiter_token: str = "|", cleanup: bool = True
    ) -> None:
        self._configure(
            pad_token=pad_token, word_delimiter_token=word_delimiter_token, cleanup=cleanup
        )


class Strip(Decoder):
    """Removes up to `left` and `right` copies of a character from each token's ends."""

    content = _component.Setting[str](_checks.character)
    start = _component.Setting[int](_checks.count)
    stop = _component.Setting[int](_checks.count)

    def __init__(self, content: str = " ", left: int = 0, right: int = 0) -> None:
        self._configure(content=content, start=left, stop=right)


class Sequence(_component.Steps[Decoder], Decoder):
    """Runs copies of the given decoders in order."""

    def __init__(self, decoders: list[Decoder]) -> None:
        self._set_steps(step.__copy__() for step in self._check_steps("decoders", decoders))
