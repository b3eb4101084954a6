"""Settings that several kinds of component have in common."""

from typing import Any, NoReturn

from . import _checks, _native
from ._component import Setting, Stage

_BEHAVIORS = ("removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous")


class Regex:
    """A regular expression in Oniguruma's syntax. A plain `str` pattern matches literally."""

    __slots__ = ("_pattern",)

    def __init__(self, pattern: str) -> None:
        _native.check_regex(_checks.text("pattern", pattern))
        self._pattern = pattern

    def __repr__(self) -> str:
        return f"Regex({self._pattern!r})"


def pattern_field(pattern: object) -> dict[str, Any]:
    if isinstance(pattern, Regex):
        return {"pattern": {"Regex": pattern._pattern}}
    if isinstance(pattern, str):
        return {"pattern": {"String": pattern}}
    raise _checks.wrong_type("pattern", "a str or a brisktok.Regex", pattern)


def check_behavior(name: str, value: object) -> str:
    return _checks.one_of(*_BEHAVIORS)(name, value).title().replace("_", "")


class HasPattern(Stage):
    @property
    def pattern(self) -> NoReturn:
        raise AttributeError("a pattern can't be read or changed; make a new component instead")


class ReplaceSettings(HasPattern):
    content = Setting[str](_checks.text)

    def __init__(self, pattern: str | Regex, content: str) -> None:
        self._configure(pattern_field(pattern), content=content)


class ByteLevelSettings(Stage):
    add_prefix_space = Setting[bool](_checks.flag)
    trim_offsets = Setting[bool](_checks.flag)
    use_regex = Setting[bool](_checks.flag)


class MetaspaceSettings(Stage):
    replacement = Setting[str](_checks.character)
    prepend_scheme = Setting[str](_checks.one_of("always", "first", "never"))
    split = Setting[bool](_checks.flag)

    def __init__(
        self, replacement: str = "▁", prepend_scheme: str = "always", split: bool = True
    ) -> None:
        self._configure(replacement=replacement, prepend_scheme=prepend_scheme, split=split)
