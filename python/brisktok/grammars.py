"""Any tokenizer's vocabulary, as the grammar engines xgrammar and llguidance take it."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import Any

from ._tokenizer import Tokenizer

__all__ = ["for_llguidance", "for_xgrammar"]


def for_xgrammar(
    tokenizer: Tokenizer, vocab_size: int | None = None, stop_ids: Sequence[int] | None = None
) -> Any:
    """An `xgrammar.TokenizerInfo`. `vocab_size` is the width of the logits, if that is larger."""
    stops = _stop_ids(tokenizer, stop_ids)
    tokens = tokenizer.vocab_bytes()
    for id in _control_ids(tokenizer):
        tokens[id] = b""  # which no grammar's text matches
    return importlib.import_module("xgrammar").TokenizerInfo(
        tokens, vocab_size=vocab_size, stop_token_ids=stops
    )


def for_llguidance(
    tokenizer: Tokenizer, vocab_size: int | None = None, stop_ids: Sequence[int] | None = None
) -> Any:
    """An `llguidance.LLTokenizer`. `vocab_size` is the width of the logits, if that is larger."""
    llguidance = importlib.import_module("llguidance")
    stops = _stop_ids(tokenizer, stop_ids)
    wrapper = llguidance.TokenizerWrapper(_Continuation(tokenizer._frozen(), stops, vocab_size))
    return llguidance.LLTokenizer(wrapper, eos_token=stops)


def _stop_ids(tokenizer: Tokenizer, given: Sequence[int] | None) -> list[int]:
    metadata = tokenizer.metadata
    ids = list(metadata.stop_ids if given is None else given)
    if not ids and given is None and metadata.sep_token:
        ids = [id for id in [tokenizer.token_to_id(metadata.sep_token)] if id is not None]
    if not ids:
        raise ValueError(
            "this tokenizer's files name no token that ends a text; pass stop_ids, or load the "
            "model's folder"
        )
    return ids


def _control_ids(tokenizer: Tokenizer) -> set[int]:
    """The tokens that stand for no text."""
    added = tokenizer.get_added_tokens_decoder()
    ids = {id for id, token in added.items() if token.special or token.control}
    unknown = tokenizer.metadata.unk_token
    if unknown and (id := tokenizer.token_to_id(unknown)) is not None:
        ids.add(id)
    return ids


class _Continuation:
    """Encodes the text that a grammar forces, which goes on from other text and is to be exact."""

    bos_token_id = None

    def __init__(self, tokenizer: Tokenizer, stop_ids: list[int], vocab_size: int | None) -> None:
        tokenizer.encode_special_tokens = True
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self._tokenizer = tokenizer
        self.eos_token_id = stop_ids[0]
        self.tokens = tokenizer.vocab_bytes()
        self.tokens += [b""] * ((vocab_size or 0) - len(self.tokens))
        if b" " not in self.tokens:
            # llguidance must spell a forced space before it finds the words that start with one.
            self.tokens.append(b" ")
        control = _control_ids(tokenizer).union(stop_ids)
        self.special_token_ids = sorted(control)
        self._ids = {token: id for id, token in enumerate(self.tokens) if id not in control}
        self._longest = max(map(len, self._ids))

    def __call__(self, text: bytes) -> list[int]:
        # A line before it takes the space that many tokenizers put at the start of a text.
        for lead in ("", "\n"):
            whole = lead + text.decode(errors="replace")
            ids = self._tokenizer.encode(whole, add_special_tokens=False).ids
            spelled = b"".join(self.tokens[id] for id in ids)
            while len(spelled) > len(text):
                spelled = spelled[len(self.tokens[ids.pop(0)]) :]
            if spelled == text and all(self.tokens[id] in self._ids for id in ids):
                return ids
        return self._longest_first(text)

    def _longest_first(self, text: bytes) -> list[int]:
        """For text that a normalizer would change. It ends at a byte that no token starts with."""
        ids = []
        start = 0
        while start < len(text):
            ends = range(min(len(text), start + self._longest), start, -1)
            if (end := next((end for end in ends if text[start:end] in self._ids), None)) is None:
                break
            ids.append(self._ids[text[start:end]])
            start = end
        return ids
