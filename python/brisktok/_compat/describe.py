"""`repr` and `str` of tokenizers and components, worked out from their JSON."""

import json
import struct
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, NamedTuple

# JSON doesn't say what these fields hold, so their names have to.
_VARIANTS = {"behavior", "direction", "prepend_scheme", "progress_format", "strategy"}
_TUPLES = {"cls", "sep"}
_LISTS_OF_TUPLES = {"merges", "vocab"}
_RECORDS = {
    "bpe_trainer": "BpeTrainer",
    "padding": "PaddingParams",
    "truncation": "TruncationParams",
}


class _Style(NamedTuple):
    max_items: int
    max_text_bytes: int | None

    def record(self, name: str, fields: dict[str, Any]) -> str:
        shown = (
            f"{key}={self.field(key, value)}" for key, value in fields.items() if key != "type"
        )
        return f"{name}({', '.join(shown)})"

    def field(self, key: str, value: Any) -> str:
        if value is None:
            return "None"
        if key in _RECORDS:
            return self.record(_RECORDS[key], value)
        if key in _VARIANTS or key == "pattern":
            return value if isinstance(value, str) else self.variant(value)
        if key in _TUPLES:
            return self.group(value)
        if key in _LISTS_OF_TUPLES and isinstance(value, list):
            return f"[{self.join(map(self.group, value))}]"
        if key in ("single", "pair"):
            return f"[{self.join(map(self.template_piece, value))}]"
        if key == "special_tokens" and isinstance(value, list):
            return f"[{self.join(self.record('AddedToken', token) for token in value)}]"
        if key in ("vocab", "special_tokens", "words"):
            return self.mapping(value)
        if key == "added_tokens":
            return f"[{self.join(map(self.mapping, value))}]"
        if key == "dropout":
            return self.value(struct.unpack("f", struct.pack("f", value))[0])
        return self.value(value)

    def value(self, value: Any) -> str:
        if isinstance(value, dict):
            return self.record(value.get("type", "SpecialToken"), value)
        if isinstance(value, list):
            return f"[{self.join(map(self.value, value))}]"
        if isinstance(value, str):
            kept = value.encode()[: self.max_text_bytes].decode(errors="ignore")
            return f'"{value}"' if kept == value else f'"{kept}..."'
        if isinstance(value, float):
            from decimal import Decimal

            return f"{Decimal(repr(value)):f}".removesuffix(".0")
        return str(value)

    def variant(self, tagged: dict[str, Any]) -> str:
        [(name, value)] = tagged.items()
        return f"{name}({self.value(value)})"

    def template_piece(self, tagged: dict[str, Any]) -> str:
        [(name, piece)] = tagged.items()
        label = piece["id"] if name == "Sequence" else self.value(piece["id"])
        return f"{name}(id={label}, type_id={piece['type_id']})"

    def group(self, values: list[Any]) -> str:
        return f"({self.join(map(self.value, values))})"

    def mapping(self, entries: dict[str, Any]) -> str:
        shown = (f"{self.value(key)}:{self.value(value)}" for key, value in entries.items())
        return f"{{{self.join(shown)}}}"

    def join(self, items: Iterable[str]) -> str:
        shown = list(islice(items, self.max_items + 1))
        if len(shown) > self.max_items:
            shown[-1] = "..."
        return ", ".join(shown)


def _style(brief: bool) -> _Style:
    return _Style(5, 100) if brief else _Style(99, None)


def describe_trainer(name: str, fields: dict[str, Any], *, brief: bool) -> str:
    return f"{name}({_style(brief).record(name, fields)})"


def describe(value: object, to_json: Callable[[], str], *, brief: bool) -> str:
    """`brief` gives the shorter form that `str` shows."""
    try:
        fields = json.loads(to_json())
    except ValueError:  # it is, or holds, a component that has no JSON
        return object.__repr__(value)
    return _style(brief).record(fields.get("type", "Tokenizer"), fields)
