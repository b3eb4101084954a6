"""What `accelerate` changes in the real `tokenizers`, so that its objects work with our backend."""

from __future__ import annotations

import copy
import functools
import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .. import _native

_FAMILIES = {
    "decoders": "Decoder",
    "models": "Model",
    "normalizers": "Normalizer",
    "pre_tokenizers": "PreTokenizer",
    "processors": "PostProcessor",
}


def package() -> Any:
    return importlib.import_module("tokenizers")


def is_foreign(value: object) -> bool:
    return type(value).__module__.partition(".")[0] == "tokenizers"


@functools.cache
def connect(after_edit: Callable[[], None]) -> None:
    """Has every edit to a component reported, and streams take either kind of tokenizer."""
    if issubclass(package().Tokenizer, _native.Tokenizer):
        return  # `install` has put brisktok in its place
    for name, family in _FAMILIES.items():
        module = getattr(package(), name)
        _report(getattr(module, family), "__setattr__", after_edit)
        if hasattr(getattr(module, "Sequence", None), "__setitem__"):
            _report(module.Sequence, "__setitem__", after_edit)
    _share_streams()


def _report(cls: type, name: str, after_edit: Callable[[], None]) -> None:
    edit = getattr(cls, name)

    def reported(*arguments: object) -> None:
        edit(*arguments)
        after_edit()

    setattr(cls, name, reported)


def _share_streams() -> None:
    """Its stream raises `TypeError` for our backend, which vLLM takes for an id with no text."""
    theirs = package().decoders.DecodeStream

    class DecodeStream:
        """A stream that runs in the library of the tokenizer that it is given."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            self._theirs = theirs(*arguments, **options)
            self._ours = _native.DecodeStream(*arguments, **options)

        def step(self, tokenizer: Any, id: Any) -> str | None:
            stream = self._ours if isinstance(tokenizer, _native.Tokenizer) else self._theirs
            return stream.step(tokenizer, id)

        def __copy__(self) -> DecodeStream:
            return copy.deepcopy(self)

    # Those who imported the class by name have it too.
    for module in list(sys.modules.values()):
        if issubclass(type(module), ModuleType):
            names = object.__getattribute__(module, "__dict__")  # which wakes no lazy module
            if names.get("DecodeStream") is theirs:
                names["DecodeStream"] = DecodeStream
