"""The trainers' attributes. Their values are checked when set, and kept as JSON would hold them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

from .. import _checks, _pickling
from .._native import AddedToken

T = TypeVar("T")


class Option(Generic[T]):
    """`read` turns the stored value into what the caller sees."""

    def __init__(
        self, check: _checks.Check[Any], read: Callable[[Any], T] = lambda value: value
    ) -> None:
        self.check = check
        self.read = read

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, holder: HasOptions | None, owner: type) -> T:
        return cast(T, self) if holder is None else self.read(holder._options[self.name])

    def __set__(self, holder: HasOptions, value: Any) -> None:
        holder._options[self.name] = self.check(self.name, value)


def _check_special_tokens(name: str, tokens: object) -> list[dict[str, Any]]:
    checked = []
    for token in _checks.items(name, tokens):
        if isinstance(token, str):
            token = AddedToken(token)
        elif not isinstance(token, AddedToken):
            raise _checks.wrong_type(f"each of {name}", "a str or an AddedToken", token)
        token.special = True
        checked.append(token.__getstate__())
    return checked


def check_alphabet(name: str, characters: object) -> list[str]:
    """Only the first character of each entry counts."""
    texts = (_checks.text(f"each of {name}", each) for each in _checks.items(name, characters))
    return sorted({text[0] for text in texts if text})


class HasOptions:
    _options: dict[str, Any]

    show_progress = Option[bool](_checks.flag)
    special_tokens = Option[list[AddedToken]](
        _check_special_tokens, lambda tokens: [AddedToken(**each) for each in tokens]
    )

    def _configure(self, **values: object) -> None:
        """The order of `values` is the one that `repr` and pickles show."""
        self._options = {}
        for name, value in values.items():
            setattr(self, name, value)

    def _settings(self) -> dict[str, Any]:
        """Every attribute by name, as the extension takes them."""
        return {name: getattr(self, name) for name in self._options}

    def __reduce__(self) -> tuple[Any, ...]:
        others = {name: value for name, value in vars(self).items() if name != "_options"}
        return _pickling.reduce(self, others)


class HasMergeOptions(HasOptions):
    """The options of the trainers that learn merges."""

    min_frequency = Option[int](_checks.count)
    limit_alphabet = Option[int | None](_checks.optional(_checks.count))
    initial_alphabet = Option[list[str]](check_alphabet, list)
    continuing_subword_prefix = Option[str | None](_checks.optional(_checks.text))
    end_of_word_suffix = Option[str | None](_checks.optional(_checks.text))
    max_token_length = Option[int | None](_checks.optional(_checks.count))
