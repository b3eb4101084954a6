"""The text that custom normalizers and pre-tokenizers work on."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from .. import _checks, _native
from .._settings import Regex, check_behavior, pattern_field

Span = tuple[int, int]
# For each character, the index of the one that it came from. None is in front of them all.
Sources = Sequence[int | None]

# A custom component makes the same few edits to every text, so their patterns are kept compiled.
_stage = lru_cache(maxsize=64)(_native.Stage)


def check_callable(func: object) -> None:
    if not callable(func):
        raise _checks.wrong_type("func", "callable", func)


def _pattern_field(pattern: str | Regex) -> dict[str, Any]:
    """An empty `str` matches nowhere in these methods, though in a component it does everywhere."""
    return pattern_field(Regex("(?!)") if pattern == "" else pattern)


class NormalizedString:
    """A text being edited, which knows where each of its characters came from."""

    def __init__(self, sequence: str) -> None:
        self._whole = self._current = _checks.text("sequence", sequence)
        self._extent = (0, len(sequence))  # the part of `_whole` that this was cut from
        self._spans = [(index, index + 1) for index in range(len(sequence))]
        self._is_expired = False

    @property
    def normalized(self) -> str:
        if self._is_expired:
            raise RuntimeError("Cannot use a NormalizedStringRefMut outside `normalize`")
        return self._current

    @property
    def original(self) -> str:
        return self._whole[slice(*self._extent)]

    def _spans_of(self, sources: Sources) -> list[Span]:
        front = (self._extent[0], self._extent[0])
        return [front if source is None else self._spans[source] for source in sources]

    def _sources(self, start: int, length: int) -> Sources:
        """The inverse of `_spans_of`, for the input that lies at `start` in the whole text."""
        return [
            min(max(first - start, 0), length - 1) if length and end else None
            for first, end in self._spans
        ]

    def _rewrite(self, text: str, sources: Sources) -> None:
        self._current = text
        self._spans = self._spans_of(sources)

    def _piece(self, text: str, sources: Sources) -> NormalizedString:
        piece = NormalizedString("")
        piece._whole = self._whole
        piece._current = text
        piece._spans = self._spans_of(sources)
        if text:
            piece._extent = (piece._spans[0][0], piece._spans[-1][1])
        return piece

    def _run(self, normalizer: _native.Stage) -> None:
        self._rewrite(*normalizer.normalize(self.normalized))

    def _apply(self, name: str, **settings: object) -> None:
        self._run(_stage("normalizer", json.dumps({"type": name, **settings})))

    def nfd(self) -> None:
        self._apply("NFD")

    def nfkd(self) -> None:
        self._apply("NFKD")

    def nfc(self) -> None:
        self._apply("NFC")

    def nfkc(self) -> None:
        self._apply("NFKC")

    def lowercase(self) -> None:
        self._apply("Lowercase")

    def uppercase(self) -> None:
        forms = _native.uppercase_each(self.normalized)
        self._rewrite("".join(forms), [index for index, form in enumerate(forms) for _ in form])

    def prepend(self, s: str) -> None:
        self._apply("Prepend", prepend=_checks.text("s", s))

    def append(self, s: str) -> None:
        text = self.normalized
        last = len(text) - 1 if text else None
        self._rewrite(text + _checks.text("s", s), [*range(len(text)), *[last] * len(s)])

    def lstrip(self) -> None:
        self._apply("Strip", strip_left=True, strip_right=False)

    def rstrip(self) -> None:
        self._apply("Strip", strip_left=False, strip_right=True)

    def strip(self) -> None:
        self._apply("Strip", strip_left=True, strip_right=True)

    def clear(self) -> None:
        self.filter(lambda _: False)

    def replace(self, pattern: str | Regex, content: str) -> None:
        self._apply("Replace", **_pattern_field(pattern), content=_checks.text("content", content))

    def filter(self, func: Callable[[str], bool]) -> None:
        """Keeps the characters for which `func` is true."""
        check_callable(func)
        text = self.normalized
        kept = [index for index, character in enumerate(text) if func(character)]
        self._rewrite("".join(text[index] for index in kept), kept)

    def for_each(self, func: Callable[[str], object]) -> None:
        check_callable(func)
        for character in self.normalized:
            func(character)

    def map(self, func: Callable[[str], str]) -> None:
        """Replaces each character by the first character of `func`'s result."""
        check_callable(func)
        name = "func's result"
        results = (_checks.text(name, func(character)) for character in self.normalized)
        self._current = "".join(_checks.character(name, result[:1]) for result in results)

    def split(self, pattern: str | Regex, behavior: str) -> list[NormalizedString]:
        settings = {"behavior": check_behavior("behavior", behavior), "invert": False}
        document = json.dumps({"type": "Split", **_pattern_field(pattern), **settings})
        pieces = _stage("pre_tokenizer", document).pre_tokenize([self.normalized], False)
        return [self._piece(text, sources) for _, text, sources in pieces]

    def __getitem__(self, range: int | Span | slice) -> NormalizedString | None:
        return self.slice(range)

    def __iter__(self) -> None:
        # Indexing past the end gives None, so iterating by index would never stop.
        raise TypeError("a NormalizedString is not iterable; iterate over its `normalized` text")

    def slice(self, range: int | Span | _Slice) -> NormalizedString | None:
        """A copy of some characters, or None if they lie outside the text."""
        text = self.normalized
        places = _places(range, len(text))
        if places is None:
            return None
        piece = self._piece(text[places.start : places.stop], places)
        if not places:
            piece._extent = (self._extent[0] + places.start,) * 2
        return piece

    def __repr__(self) -> str:
        return f'NormalizedString(original="{self.original}", normalized="{self.normalized}")'

    def __str__(self) -> str:
        return self.normalized


_Slice = slice


def _places(which: int | Span | slice, length: int) -> range | None:
    if isinstance(which, slice):
        start, stop, _ = which.indices(length)
    elif isinstance(which, tuple):
        start, stop = (_checks.count("an end of the range", end) for end in which)
    elif which < -length:
        raise ValueError(f"the index {which} is before the start of {length} characters")
    else:
        start = which + length if which < 0 else which
        stop = start + 1
    is_inside = start <= stop and (start < length or start == stop == 0)
    return range(start, min(stop, length)) if is_inside else None


def lend(text: NormalizedString, func: Callable[[NormalizedString], object]) -> None:
    """Lets `func` edit `text` through an object that stops working when it returns."""
    loan = NormalizedString("")
    vars(loan).update(vars(text))
    try:
        func(loan)
        text._current = loan._current
        text._spans = loan._spans
    finally:
        loan._is_expired = True
