"""`Padding` and `Truncation` of `tokenizers` 1.x. They are also the dicts that 0.23 gives."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from . import _checks

if TYPE_CHECKING:
    from typing_extensions import Self

_direction = _checks.one_of("left", "right")
_strategy = _checks.one_of("longest_first", "only_first", "only_second")
_length = _checks.optional(_checks.count)


def _field(name: str) -> Any:
    return property(lambda self: self[name])


class _Settings(dict[str, Any]):
    __slots__ = ()

    @classmethod
    def _of(cls, stored: Mapping[str, Any] | None) -> Self | None:
        if stored is None:
            return None
        self = cls.__new__(cls)
        self.update(stored)
        return self

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


class Padding(_Settings):
    """How to pad. Without `length`, a batch is padded to its longest row."""

    __slots__ = ()

    direction: str = _field("direction")
    pad_id: int = _field("pad_id")
    pad_type_id: int = _field("pad_type_id")
    pad_token: str = _field("pad_token")
    length: int | None = _field("length")
    pad_to_multiple_of: int | None = _field("pad_to_multiple_of")

    def __init__(
        self,
        direction: str = "right",
        pad_id: int = 0,
        pad_type_id: int = 0,
        pad_token: str = "[PAD]",
        length: int | None = None,
        pad_to_multiple_of: int | None = None,
    ) -> None:
        super().__init__(
            length=_length("length", length),
            pad_to_multiple_of=_length("pad_to_multiple_of", pad_to_multiple_of),
            pad_id=_checks.token_id("pad_id", pad_id),
            pad_token=_checks.text("pad_token", pad_token),
            pad_type_id=_checks.token_id("pad_type_id", pad_type_id),
            direction=_direction("direction", direction),
        )


class Truncation(_Settings):
    """How to cut a long input. `max_length` counts the special tokens too."""

    __slots__ = ()

    max_length: int = _field("max_length")
    strategy: str = _field("strategy")
    direction: str = _field("direction")

    def __init__(
        self, max_length: int, strategy: str = "longest_first", direction: str = "right"
    ) -> None:
        super().__init__(
            max_length=_checks.count("max_length", max_length),
            stride=0,
            strategy=_strategy("strategy", strategy),
            direction=_direction("direction", direction),
        )
