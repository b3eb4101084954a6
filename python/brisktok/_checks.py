"""Checks on the values that callers give to components. Each returns the value as JSON holds it."""

import operator
import warnings
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

T = TypeVar("T")
Check = Callable[[str, Any], T]


def wrong_type(name: str, wanted: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {wanted}, not {type(value).__name__}")


def flag(name: str, value: object) -> bool:
    if type(value).__name__ not in ("bool", "bool_"):  # NumPy's counts too
        raise wrong_type(name, "True or False", value)
    return bool(value)


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong_type(name, "a str", value)
    return value


def character(name: str, value: Any) -> str:
    if len(text(name, value)) != 1:
        raise ValueError(f"{name}: expected a string of length 1, not {value!r}")
    return text(name, value)


def count(name: str, value: Any, bits: int = 64) -> int:
    if not hasattr(value, "__index__"):
        raise wrong_type(name, "an int", value)
    if not 0 <= (number := operator.index(value)) < 1 << bits:
        raise OverflowError(f"{name} must be from 0 to {(1 << bits) - 1}, not {number}")
    return number


def token_id(name: str, value: object) -> int:
    return count(name, value, bits=32)


def number(name: str, value: Any) -> float:
    if not hasattr(value, "__float__"):
        raise wrong_type(name, "a number", value)
    return float(value)


def items(name: str, value: object) -> list[Any]:
    if not isinstance(value, list | tuple):
        raise wrong_type(name, "a list", value)
    return list(value)


def optional(check: Check[T]) -> Check[T | None]:
    return lambda name, value: None if value is None else check(name, value)


def one_of(*choices: str) -> Check[str]:
    def check(name: str, value: Any) -> str:
        if text(name, value) not in choices:
            raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        return text(name, value)

    return check


def warn_unknown(options: Mapping[str, object]) -> None:
    """For calls that accept any keyword, because old configuration files pass retired ones."""
    for name in options:
        warnings.warn(f"ignoring the unknown option {name!r}", stacklevel=3)
