"""The list of pieces that pre-tokenizers work on."""

from __future__ import annotations

import json
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

from .. import _checks, _native
from .normalized import NormalizedString, Sources, Span, check_callable, lend


class Token:
    """One token of a word. Its offsets count the word's UTF-8 bytes."""

    __slots__ = ("_fields",)

    def __init__(self, id: int, value: str, offsets: Span) -> None:
        start, end = (_checks.count("offsets", place) for place in offsets)
        self._fields = (_checks.token_id("id", id), _checks.text("value", value), (start, end))

    @property
    def id(self) -> int:
        return self._fields[0]

    @property
    def value(self) -> str:
        return self._fields[1]

    @property
    def offsets(self) -> Span:
        return self._fields[2]

    def as_tuple(self) -> tuple[int, str, Span]:
        return self._fields

    def __repr__(self) -> str:
        return f"Token{self._fields!r}"


@dataclass
class _Split:
    text: NormalizedString
    input: int = 0  # which of a custom pre-tokenizer's input pieces this is part of
    tokens: list[Token] | None = None


def _byte_starts(text: str) -> list[int]:
    return [0, *accumulate(len(character.encode()) for character in text)]


def _characters(byte_starts: list[int], span: Span) -> Span:
    return bisect_right(byte_starts, span[0]) - 1, bisect_left(byte_starts, span[1])


class PreTokenizedString:
    """A text being cut into pieces, and then perhaps into tokens."""

    def __init__(self, sequence: str) -> None:
        self._whole = sequence
        self._current: list[_Split] | None = [_Split(NormalizedString(sequence))]

    @property
    def _splits(self) -> list[_Split]:
        if self._current is None:
            raise RuntimeError("Cannot use a PreTokenizedStringRefMut outside `pre_tokenize`")
        return self._current

    def split(self, func: Callable[[int, NormalizedString], list[NormalizedString]]) -> None:
        """Replaces each piece that has no tokens yet by `func(index, piece)`, less empty pieces."""
        check_callable(func)
        splits = []
        for index, split in enumerate(self._splits):
            if split.tokens is not None:
                splits.append(split)
                continue
            for piece in _checks.items("func's result", func(index, split.text)):
                if not isinstance(piece, NormalizedString):
                    raise _checks.wrong_type("each piece", "a NormalizedString", piece)
                if piece.normalized:
                    splits.append(_Split(piece, split.input))
        self._current = splits

    def _run(self, pre_tokenizer: _native.Stage) -> None:
        waiting = {index: s.text for index, s in enumerate(self._splits) if s.tokens is None}
        indices = list(waiting)
        texts = list(waiting.values())
        at_start = bool(texts) and texts[0]._extent[0] == 0
        parts: dict[int, list[NormalizedString]] = {index: [] for index in indices}
        found = pre_tokenizer.pre_tokenize([text.normalized for text in texts], at_start)
        for place, text, sources in found:
            parts[indices[place]].append(texts[place]._piece(text, sources))
        self.split(lambda index, _: parts[index])

    def normalize(self, func: Callable[[NormalizedString], object]) -> None:
        """Lets `func` edit each piece that has no tokens yet."""
        check_callable(func)
        for split in self._splits:
            if split.tokens is None:
                lend(split.text, func)

    def tokenize(self, func: Callable[[str], list[Token]]) -> None:
        """Gives each piece that has no tokens yet those of `func(text)`."""
        check_callable(func)
        for split in self._splits:
            if split.tokens is None:
                tokens = _checks.items("func's result", func(split.text.normalized))
                for token in tokens:
                    if not isinstance(token, Token):
                        raise _checks.wrong_type("each token", "a Token", token)
                split.tokens = tokens

    def get_splits(
        self, offset_referential: str = "original", offset_type: str = "char"
    ) -> list[tuple[str, Span, list[Token] | None]]:
        """Each piece's text, its span in the original or normalized text, and its tokens."""
        _checks.one_of("original", "normalized")("offset_referential", offset_referential)
        in_bytes = _checks.one_of("byte", "char")("offset_type", offset_type) == "byte"
        texts = [split.text.normalized for split in self._splits]
        if offset_referential == "normalized":
            ends = list(accumulate(len(text.encode() if in_bytes else text) for text in texts))
            spans = list(zip([0, *ends], ends, strict=False))
        else:
            spans = [split.text._extent for split in self._splits]
            if in_bytes:
                starts = _byte_starts(self._whole)
                spans = [(starts[start], starts[end]) for start, end in spans]
        return list(zip(texts, spans, [split.tokens for split in self._splits], strict=True))

    def to_encoding(self, type_id: int = 0, word_idx: int | None = None) -> _native.Encoding:
        tokens = []
        words = []
        offsets = []
        for index, split in enumerate(self._splits):
            if split.tokens is None:
                raise ValueError("a piece has no tokens; call `tokenize` first")
            starts = _byte_starts(split.text.normalized)
            for token in split.tokens:
                spans = split.text._spans[slice(*_characters(starts, token.offsets))]
                front = split.text._extent[0]
                tokens.append(token)
                words.append(index if word_idx is None else _checks.token_id("word_idx", word_idx))
                offsets.append((spans[0][0], spans[-1][1]) if spans else (front, front))
        state = {
            "ids": [token.id for token in tokens],
            "type_ids": [_checks.token_id("type_id", type_id)] * len(tokens),
            "tokens": [token.value for token in tokens],
            "words": words,
            "offsets": offsets,
            "special_tokens_mask": [0] * len(tokens),
            "attention_mask": [1] * len(tokens),
            "overflowing": [],
            "sequence_ranges": {},
        }
        encoding = _native.Encoding()
        encoding.__setstate__(json.dumps(state).encode())
        return encoding


def run_custom(
    func: Callable[[PreTokenizedString], object], inputs: list[str]
) -> list[tuple[int, str, Sources]]:
    """Runs a caller's pre-tokenizer on the pipeline's pieces."""
    pieces = PreTokenizedString("".join(inputs))
    whole = pieces._splits[0].text
    starts = [0, *accumulate(map(len, inputs))]
    pieces._current = [
        _Split(whole._piece(text, range(starts[index], starts[index + 1])), index)
        for index, text in enumerate(inputs)
    ]
    try:
        func(pieces)
        splits = pieces._splits
    finally:
        pieces._current = None
    if any(split.tokens is not None for split in splits):
        raise ValueError("a pre-tokenizer can't call `tokenize`; only the model makes tokens")
    return [
        (s.input, s.text.normalized, s.text._sources(starts[s.input], len(inputs[s.input])))
        for s in splits
    ]
