"""Pre-tokenizers, which cut the text into the words that a model sees."""

from __future__ import annotations

from typing import Any

from . import _checks, _component, _native, _settings
from ._compat import pre_tokenized as _pre_tokenized
from ._compat.pre_tokenized import PreTokenizedString
from ._settings import Regex


class PreTokenizer(_component.Stage, slot="pre_tokenizer"):
    """The base class of pre-tokenizers."""

    @staticmethod
    def custom(pretok: Any) -> PreTokenizer:
        """Wraps an object whose `pre_tokenize(pieces)` edits a `PreTokenizedString` in place."""
        custom: PreTokenizer = PreTokenizer._custom(
            lambda inputs: _pre_tokenized.run_custom(pretok.pre_tokenize, inputs)
        )
        return custom

    def pre_tokenize(self, pretok: PreTokenizedString) -> None:
        """Cuts `pretok` further, in place."""
        if not isinstance(pretok, PreTokenizedString):
            raise _checks.wrong_type("pretok", "a PreTokenizedString", pretok)
        pretok._run(self._handle)

    def pre_tokenize_str(self, sequence: str) -> list[tuple[str, tuple[int, int]]]:
        """Each word, with its span of characters in `sequence`."""
        return self._handle.pre_tokenize_str(sequence)


class BertPreTokenizer(PreTokenizer):
    """Cuts at whitespace, and isolates each punctuation character."""


class Whitespace(PreTokenizer):
    """Keeps runs of word characters, and runs of other characters that aren't whitespace."""


class WhitespaceSplit(PreTokenizer):
    """Cuts at whitespace."""


class UnicodeScripts(PreTokenizer):
    """Cuts where the script changes."""


class ByteLevel(_settings.ByteLevelSettings, PreTokenizer):
    """Cuts by GPT-2's pattern, and spells each UTF-8 byte as one printable character."""

    def __init__(
        self,
        add_prefix_space: bool = True,
        trim_offsets: bool = True,
        use_regex: bool = True,
        **_ignored: object,
    ) -> None:
        self._configure(
            add_prefix_space=add_prefix_space, trim_offsets=trim_offsets, use_regex=use_regex
        )

    @staticmethod
    def alphabet() -> list[str]:
        """The 256 characters that stand for bytes, in byte order."""
        return list(_native.byte_level_alphabet())


class Metaspace(_settings.MetaspaceSettings, PreTokenizer):
    """Turns spaces into a marker, and cuts in front of each one."""


class Split(_settings.HasPattern, PreTokenizer):
    """Cuts at the matches of a pattern."""

    behavior = _component.Setting[str](_settings.check_behavior, read=str.lower)
    invert = _component.Setting[bool](_checks.flag)

    def __init__(self, pattern: str | Regex, behavior: str, invert: bool = False) -> None:
        self._configure(_settings.pattern_field(pattern), behavior=behavior, invert=invert)


class Punctuation(PreTokenizer):
    """Cuts at punctuation characters."""

    behavior = _component.Setting[str](_settings.check_behavior, read=str.lower)

    def __init__(self, behavior: str = "isolated") -> None:
        self._configure(behavior=behavior)


class CharDelimiterSplit(PreTokenizer):
    """Cuts at one character, and drops it."""

    delimiter = _component.Setting[str](_checks.character)

    def __init__(self, delimiter: str) -> None:
        self._configure(delimiter=delimiter)


class Digits(PreTokenizer):
    """Isolates runs of digits, or each digit."""

    individual_digits = _component.Setting[bool](_checks.flag)

    def __init__(self, individual_digits: bool = False) -> None:
        self._configure(individual_digits=individual_digits)


class FixedLength(PreTokenizer):
    """Cuts every `length` characters."""

    length = _component.Setting[int](_checks.count)

    def __init__(self, length: int = 5) -> None:
        self._configure(length=length)


class Sequence(_component.Steps[PreTokenizer], PreTokenizer):
    """Runs pre-tokenizers in order."""

    def __init__(self, pre_tokenizers: list[PreTokenizer]) -> None:
        self._share("pre_tokenizers", pre_tokenizers)
