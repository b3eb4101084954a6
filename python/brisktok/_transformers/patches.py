"""What is added to transformers' fast tokenizer class. It acts only on a brisktok backend."""

from __future__ import annotations

import copy
import functools
import inspect
import os
import sys
import threading
import warnings
import weakref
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
    inputs: tuple[str, ...]
    short_path: Callable[..., Any]


_TARGETS = (
    _Target(  # transformers 5
        "transformers.tokenization_utils_tokenizers",
        "TokenizersBackend",
        "_encode_plus",
        ("text", "text_pair"),
        short_path.encode_plus,
    ),
    _Target(  # transformers 4
        "transformers.tokenization_utils_fast",
        "PreTrainedTokenizerFast",
        "_batch_encode_plus",
        ("batch_text_or_text_pairs",),
        short_path.batch_encode_plus,
    ),
)

# The methods whose work the short path does itself, and the parameters that it knows them by.
_SKIPPED = {
    "set_truncation_and_padding": (
        "self padding_strategy truncation_strategy max_length stride pad_to_multiple_of "
        "padding_side"
    ),
    "_convert_encoding": (
        "self encoding return_token_type_ids return_attention_mask return_overflowing_tokens "
        "return_special_tokens_mask return_offsets_mapping return_length verbose"
    ),
    "_eventual_warn_about_too_long_sequence": "self ids max_length verbose",
}

# The backend classes whose `encode_batch` is known to be the native one.
BACKENDS = {Tokenizer}

# Where transformers 5 keeps the vocabulary that it built the backend from.
_TABLES = ("_vocab", "_vocab_scores", "_merges")

# The ordinary path stores a call's options in the backend, so such calls take turns.
_turns: weakref.WeakKeyDictionary[Tokenizer, threading.RLock] = weakref.WeakKeyDictionary()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_turns.clear)


def _defaults(function: Callable[..., Any]) -> dict[str, object]:
    """Its named parameters. Those that default to None or False count as equal."""
    found = inspect.signature(function).parameters.values()
    return {each.name: each.default or None for each in found if each.kind != each.VAR_KEYWORD}


def _unknown_method(cls: Any, target: _Target) -> str | None:
    """The first method that isn't shaped like the one that the short path stands in for."""
    for name, parameters in _SKIPPED.items():
        if not hasattr(cls, name) or list(_defaults(getattr(cls, name))) != parameters.split():
            return name
    if not hasattr(cls, target.method):
        return target.method
    found = _defaults(getattr(cls, target.method))
    known = {name: value or None for name, value in short_path.OPTIONS.items()}
    inputs = ["self", *target.inputs]
    options = {name: value for name, value in found.items() if name not in inputs}
    return None if list(found)[: len(inputs)] == inputs and options == known else target.method


def _taking_turns(ordinary: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(ordinary)
    def method(self: Any, *texts: Any, **options: Any) -> Any:
        if not isinstance(self._tokenizer, Tokenizer):
            return ordinary(self, *texts, **options)
        with _turns.setdefault(self._tokenizer, threading.RLock()):
            return ordinary(self, *texts, **options)

    return method


def _with_short_path(cls: Any, target: _Target) -> Callable[..., Any]:
    ordinary = getattr(cls, target.method)
    configure, convert, warn = (getattr(cls, name) for name in _SKIPPED)

    @functools.wraps(ordinary)
    def method(self: Any, *texts: Any, **options: Any) -> Any:
        backend = self._tokenizer
        # The short path skips these methods, so it isn't for anyone who has overridden one.
        if not (
            type(backend) in BACKENDS
            and len(texts) <= 1
            and "encode_batch" not in backend.__dict__
            and getattr(self.set_truncation_and_padding, "__func__", None) is configure
            and getattr(self._convert_encoding, "__func__", None) is convert
            and getattr(self._eventual_warn_about_too_long_sequence, "__func__", None) is warn
        ):
            return ordinary(self, *texts, **options)
        if options.get("sanitize_control_tokens"):
            # transformers encodes such a chat in pieces, after storing options that it never uses.
            twin = copy.copy(self)
            twin._tokenizer = copy.copy(backend)
            return ordinary(twin, *texts, **options)
        batch = target.short_path(self, *texts, **options)
        return ordinary(self, *texts, **options) if batch is None else batch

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


def _patch(cls: Any, target: _Target) -> None:
    cls.__deepcopy__ = property(_copier)
    if hasattr(cls, target.method):
        setattr(cls, target.method, _taking_turns(getattr(cls, target.method)))
    if unknown := _unknown_method(cls, target):
        warnings.warn(
            f"brisktok's short path is off, because this transformers has a {unknown} that it "
            "doesn't know. Ids are the same, but calls are slower. Upgrade brisktok, or use "
            "transformers 4.57 or 5.18 to 5.27.",
            stacklevel=1,
        )
    else:
        setattr(cls, target.method, _with_short_path(cls, target))


def apply() -> None:
    """Patches the class, if it is loaded and isn't patched yet."""
    with EDITING:
        for target in _TARGETS:
            if cls := getattr(sys.modules.get(target.module), target.cls, None):
                if not isinstance(vars(cls).get("__deepcopy__"), property):
                    _patch(cls, target)
                return


class _PatchingLoader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader = spec.loader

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
        if all(name != each.module for each in _TARGETS):
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if spec := finder.find_spec(name, path, target):
                spec.loader = _PatchingLoader(spec)  # type: ignore[assignment]
                return spec
        return None


def apply_on_import() -> None:
    """Patches the class as soon as transformers has defined it."""
    sys.meta_path.insert(0, _PatchingFinder())
