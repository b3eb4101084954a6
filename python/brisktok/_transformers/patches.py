"""What is added to transformers' fast tokenizer class. It acts only on a brisktok backend."""

from __future__ import annotations

import copy
import functools
import re
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import MethodType, ModuleType
from typing import Any, NamedTuple

from .._component import EDITING
from .._tokenizer import Tokenizer
from . import short_path


class _Target(NamedTuple):
    module: str
    cls: str
    method: str
    short_path: Callable[..., Any]


# The release series that the tests run on. Any other is left as it is.
TESTED = {
    "4.57": _Target(
        "transformers.tokenization_utils_fast",
        "PreTrainedTokenizerFast",
        "_batch_encode_plus",
        short_path.batch_encode_plus,
    ),
    "5.27": _Target(
        "transformers.tokenization_utils_tokenizers",
        "TokenizersBackend",
        "_encode_plus",
        short_path.encode_plus,
    ),
}

# The backend classes whose `encode_batch` is known to be the native one.
BACKENDS = {Tokenizer}

# Where transformers 5 keeps the vocabulary that it built the backend from.
_TABLES = ("_vocab", "_vocab_scores", "_merges")


def _with_short_path(cls: Any, target: _Target) -> Callable[..., Any]:
    ordinary, short = getattr(cls, target.method), target.short_path
    configure, convert = cls.set_truncation_and_padding, cls._convert_encoding
    warn = cls._eventual_warn_about_too_long_sequence

    @functools.wraps(ordinary)
    def method(self: Any, *texts: Any, **options: Any) -> Any:
        backend = self._tokenizer
        # The short path skips these methods, so it isn't for anyone who has overridden one.
        if (
            type(backend) in BACKENDS
            and len(texts) <= 1
            and "encode_batch" not in backend.__dict__
            and getattr(self.set_truncation_and_padding, "__func__", None) is configure
            and getattr(self._convert_encoding, "__func__", None) is convert
            and getattr(self._eventual_warn_about_too_long_sequence, "__func__", None) is warn
            and (batch := short(self, *texts, **options)) is not None
        ):
            return batch
        return ordinary(self, *texts, **options)

    return method


def _deep_copy(tokenizer: Any, memo: dict[int, Any]) -> Any:
    """What `copy.deepcopy` does, less the walk over a vocabulary's immutable entries."""
    for table in map(vars(tokenizer).get, _TABLES):
        if isinstance(table, (list, dict)) and isinstance(next(iter(table), ""), (str, tuple)):
            memo.setdefault(id(table), copy.copy(table))
    twin = memo[id(tokenizer)] = object.__new__(type(tokenizer))
    vars(twin).update(copy.deepcopy(vars(tokenizer), memo))
    return twin


def _copier(tokenizer: Any) -> Any:
    """The `__deepcopy__` attribute. None leaves the copying to `copy`."""
    hooks = ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__")
    cls = type(tokenizer)
    is_plain = all(getattr(cls, hook, None) is getattr(object, hook, None) for hook in hooks)
    is_ours = isinstance(vars(tokenizer).get("_tokenizer"), Tokenizer)
    return MethodType(_deep_copy, tokenizer) if is_plain and is_ours else None


def apply() -> None:
    """Patches the class, if it is loaded, is of a tested version, and isn't patched yet."""
    version = getattr(sys.modules.get("transformers"), "__version__", "")
    series = re.fullmatch(r"(\d+\.\d+)\.\d+", version)
    if not (target := series and TESTED.get(series[1])):
        return
    cls = getattr(sys.modules.get(target.module), target.cls, None)
    with EDITING:
        if cls is not None and "__deepcopy__" not in vars(cls):
            setattr(cls, target.method, _with_short_path(cls, target))
            cls.__deepcopy__ = property(_copier)


class _PatchingLoader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec, self._loader = spec, spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert self._loader is not None
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        apply()


class _PatchingFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if all(name != tested.module for tested in TESTED.values()):
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if spec := finder.find_spec(name, path, target):
                spec.loader = _PatchingLoader(spec)  # type: ignore[assignment]
                return spec
        return None


def apply_on_import() -> None:
    """Patches the class as soon as transformers has defined it."""
    sys.meta_path.insert(0, _PatchingFinder())
