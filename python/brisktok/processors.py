"""Post-processors, which put special tokens around the encoded sequences."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any

from . import _checks, _component, _settings
from ._native import Encoding

_Template = str | list[str]
_SpecialToken = tuple[str, int] | tuple[int, str] | dict[str, Any]

# `$A`, `$B`, `$` and `$1` (A, with type id 1) or a special token's name, then perhaps `:type_id`.
_PIECE = r"(?:\$(?:([AaBb]?)|(\+?[0-9]+))|((?!\$)[^:]*))(?::(\+?[0-9]+))?"


class PostProcessor(_component.Stage, slot="post_processor"):
    """The base class of post-processors."""

    def num_special_tokens_to_add(self, is_pair: bool) -> int:
        return self._handle.added_tokens(is_pair)

    def process(
        self, encoding: Encoding, pair: Encoding | None = None, add_special_tokens: bool = True
    ) -> Encoding:
        """Joins one or two encodings and the special tokens into a new encoding."""
        return self._handle.process(encoding, pair, add_special_tokens)


def _check_token(name: str, value: Any) -> tuple[str, int]:
    if not isinstance(value, tuple) or len(value) != 2:
        raise _checks.wrong_type(name, "a (token, id) tuple", value)
    return _checks.text(f"{name}'s token", value[0]), _checks.token_id(f"{name}'s id", value[1])


class _SepAndCls(_component.Stage):
    sep = _component.Setting[tuple[str, int]](_check_token, read=tuple)
    cls = _component.Setting[tuple[str, int]](_check_token, read=tuple)


class BertProcessing(_SepAndCls, PostProcessor):
    """`cls A sep`, or `cls A sep B sep`. Each token is given as `(text, id)`."""

    def __init__(self, sep: tuple[str, int], cls_token: tuple[str, int]) -> None:
        self._configure(sep=sep, cls=cls_token)


class RobertaProcessing(_SepAndCls, PostProcessor):
    """`cls A sep`, or `cls A sep sep B sep`. It can also trim spaces from offsets."""

    trim_offsets = _component.Setting[bool](_checks.flag)
    add_prefix_space = _component.Setting[bool](_checks.flag)

    def __init__(
        self,
        sep: tuple[str, int],
        cls_token: tuple[str, int],
        trim_offsets: bool = True,
        add_prefix_space: bool = True,
    ) -> None:
        self._configure(
            sep=sep, cls=cls_token, trim_offsets=trim_offsets, add_prefix_space=add_prefix_space
        )


class ByteLevel(_settings.ByteLevelSettings, PostProcessor):
    """Trims spaces from offsets. A setting left as None is True."""

    def __init__(
        self,
        add_prefix_space: bool | None = None,
        trim_offsets: bool | None = None,
        use_regex: bool | None = None,
        **_ignored: object,
    ) -> None:
        self._configure(
            add_prefix_space=add_prefix_space is None or add_prefix_space,
            trim_offsets=trim_offsets is None or trim_offsets,
            use_regex=use_regex is None or use_regex,
        )


def _parse_piece(name: str, piece: str) -> dict[str, Any]:
    match = re.fullmatch(_PIECE, _checks.text(f"each piece of {name}", piece))
    if not match:
        raise ValueError(
            f'Cannot build Piece from string "{piece}" in {name}; write $A, $B or the name of a '
            "special token, and then perhaps a type id, as in $B:1"
        )
    letter, short_type_id, token, type_id = match.groups()
    number = _checks.token_id(f"the type id of {piece}", int(type_id or short_type_id or 0))
    if token is None:
        return {"Sequence": {"id": (letter or "A").upper(), "type_id": number}}
    return {"SpecialToken": {"id": token, "type_id": number}}


def _parse_template(name: str, template: object) -> list[dict[str, Any]]:
    pieces = template.split(" ") if isinstance(template, str) else _checks.items(name, template)
    return [_parse_piece(name, piece) for piece in pieces]


def _show_template(pieces: list[dict[str, Any]]) -> str:
    shown = []
    for [(kind, piece)] in map(dict.items, pieces):
        label = piece["id"] if kind == "Sequence" else json.dumps(piece["id"], ensure_ascii=False)
        shown.append(f"{kind} {{ id: {label}, type_id: {piece['type_id']} }}")
    return f"Template([{', '.join(shown)}])"


def _labels(kind: str, pieces: Iterable[dict[str, Any]]) -> set[str]:
    return {piece[kind]["id"] for piece in pieces if kind in piece}


def _parse_special_token(token: Any) -> dict[str, Any]:
    if not isinstance(token, dict):
        is_reversed = isinstance(token, tuple) and token and isinstance(token[-1], str)
        text, id = _check_token("a special token", token[::-1] if is_reversed else token)
        return {"id": text, "ids": [id], "tokens": [text]}
    if missing := {"id", "ids", "tokens"} - token.keys():
        raise ValueError(f"the special token {token!r} lacks {' and '.join(sorted(missing))}")
    ids = [_checks.token_id("each of ids", id) for id in _checks.items("ids", token["ids"])]
    texts = [_checks.text("a token", text) for text in _checks.items("tokens", token["tokens"])]
    if len(ids) != len(texts):
        raise ValueError(f"the special token {token!r} must have as many ids as tokens")
    return {"id": _checks.text("id", token["id"]), "ids": ids, "tokens": texts}


class TemplateProcessing(PostProcessor):
    """Lays out the sequences by a template, such as `"[CLS] $A [SEP] $B:1 [SEP]:1"`.

    A special token is `(text, id)`, or a dict with `id` (its name), `ids` and `tokens`.
    """

    single = _component.Setting[Any](_parse_template, read=_show_template)

    def __init__(
        self,
        single: _Template | None = None,
        pair: _Template | None = None,
        special_tokens: Iterable[_SpecialToken] | None = None,
    ) -> None:
        one = _parse_template("single", "$A" if single is None else single)
        two = _parse_template("pair", "$A $B:1" if pair is None else pair)
        tokens = {token["id"]: token for token in map(_parse_special_token, special_tokens or ())}
        if _labels("Sequence", two) != {"A", "B"}:
            raise ValueError("the template for `pair` must use both sequences, $A and $B")
        if missing := _labels("SpecialToken", one + two) - tokens.keys():
            raise ValueError(
                f"Missing SpecialToken(s) with id(s) `{', '.join(sorted(missing))}`; "
                "list them in special_tokens"
            )
        self._configure({"single": one, "pair": two, "special_tokens": tokens})


class Sequence(_component.Steps[PostProcessor], PostProcessor):
    """Runs post-processors in order."""

    def __init__(self, processors: list[PostProcessor]) -> None:
        self._share("processors", processors)
