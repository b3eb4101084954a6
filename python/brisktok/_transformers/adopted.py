"""`accelerate`: a brisktok backend in a process whose `tokenizers` is the real one.

transformers and its users go on making and testing for that package's types, so this backend takes
and gives those. Stored pickles name `AdoptedTokenizer`, so it must never move.
"""

from __future__ import annotations

import functools
import importlib
import json
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from .. import _native
from .._component import EDITING, Component, view
from .._native import AddedToken
from .._tokenizer import Tokenizer
from ..models import Unigram
from . import patches

if TYPE_CHECKING:
    from typing_extensions import Self

T = TypeVar("T")


def _reference() -> Any:
    return importlib.import_module("tokenizers")


def _is_foreign(value: object) -> bool:
    return type(value).__module__.partition(".")[0] == "tokenizers"


def _serialized(what: str, write: Callable[[], T]) -> T:
    try:
        return write()
    except Exception as error:  # `tokenizers` raises no narrower class
        raise ValueError(
            f"brisktok can't take over this {what}: {error}. For custom Python components, call "
            "brisktok.install() before importing transformers, in place of brisktok.accelerate."
        ) from error


def _our_component(slot: str, component: Any) -> Any:
    document = _serialized(slot, component.__getstate__).decode()
    if slot != "model":
        return view(slot, _native.Stage(slot, document))
    if type(component).__name__ != "Unigram":
        return view(slot, _native.Model(document))
    # Reading tokenizer.json rounds scores as the reference does, which would move the live ones.
    model = json.loads(document)
    sampling = {name: getattr(component, name, None) for name in ("alpha", "nbest_size")}
    vocab = list(map(tuple, model["vocab"]))
    return Unigram(vocab, model["unk_id"], model.get("byte_fallback"), **sampling)


def _foreign_stage(slot: str, stage: Component[Any]) -> Any:
    model = {"type": "BPE", "vocab": {}, "merges": []}
    document = {"version": "1.0", "model": model, slot: json.loads(stage.__getstate__())}
    return getattr(_reference().Tokenizer.from_str(json.dumps(document)), slot)


def _our_token(token: Any, make_special: bool) -> Any:
    if not _is_foreign(token):
        return token
    if make_special:
        token.special = True
    return AddedToken(**token.__getstate__())


def _state(slot: str, stage: Any) -> object:
    """What changes when a foreign stage is edited. A charsmap is long, and has no setter."""
    kind = type(stage).__name__
    if slot == "normalizer" and kind == "Sequence":
        return [_state(slot, step) for step in stage]
    return kind if kind == "Precompiled" else _serialized(slot, stage.__getstate__)


class _Held(NamedTuple):
    """A stage that the user may hold. A foreign one has the state that was last taken over."""

    stage: Any
    state: object


class _AdoptedSlot:
    """The attribute for a component. Stages are read in the reference's classes."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.inherited = name, vars(Tokenizer)[name]

    def __get__(self, backend: AdoptedTokenizer | None, owner: type) -> Any:
        if backend is None:
            return self
        with EDITING:
            if self.name not in backend._held:
                ours = self.inherited.__get__(backend, owner)
                if ours is None or self.name == "model":
                    return ours
                stage = _foreign_stage(self.name, ours)
                backend._held[self.name] = _Held(stage, _state(self.name, stage))
            return backend._held[self.name].stage

    def __set__(self, backend: AdoptedTokenizer, value: Any) -> None:
        is_foreign = _is_foreign(value)
        with EDITING:
            state = _state(self.name, value) if is_foreign and self.name != "model" else None
            self.inherited.__set__(
                backend, _our_component(self.name, value) if is_foreign else value
            )
            if self.name != "model":
                backend._held[self.name] = _Held(value, state)


class AdoptedTokenizer(Tokenizer):
    """The backend of a transformers tokenizer after `accelerate`."""

    __slots__ = ("_held",)
    _held: dict[str, _Held]

    normalizer: Any = _AdoptedSlot()
    pre_tokenizer: Any = _AdoptedSlot()
    model: Any = _AdoptedSlot()
    post_processor: Any = _AdoptedSlot()
    decoder: Any = _AdoptedSlot()

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        self._held = {}
        patches.apply()  # here, so that a process that only unpickles one has the short path too
        return self

    def _catch_up(self) -> None:
        """Takes over edits to foreign stages, which tell nobody when they change."""
        for slot, (stage, state) in tuple(self._held.items()):
            if state is not None and _state(slot, stage) != state:
                setattr(self, slot, stage)

    def add_tokens(self, tokens: Iterable[Any]) -> int:
        return super().add_tokens(_each_token(tokens, make_special=False))

    def add_special_tokens(self, tokens: Iterable[Any]) -> int:
        return super().add_special_tokens(_each_token(tokens, make_special=True))

    def get_added_tokens_decoder(self) -> dict[int, Any]:
        foreign, tokens = _reference().AddedToken, super().get_added_tokens_decoder()
        return {id: foreign(**token.__getstate__()) for id, token in tokens.items()}

    def __setstate__(self, state: bytes) -> None:
        super().__setstate__(state)
        self._held = {}


def _each_token(tokens: Any, make_special: bool) -> Any:
    if isinstance(tokens, str) or not isinstance(tokens, Iterable):
        return tokens  # for the inherited method to refuse
    return [_our_token(token, make_special) for token in tokens]


def _up_to_date(method: Callable[..., T]) -> Callable[..., T]:
    @functools.wraps(method)
    def call(self: AdoptedTokenizer, *args: Any, **kwargs: Any) -> T:
        if self._held:
            self._catch_up()
        return method(self, *args, **kwargs)

    return call


# Every method whose result depends on a stage.
for _name in (
    *("encode", "encode_batch", "encode_batch_fast", "encode_flat", "encode_padded", "count"),
    *("decode", "decode_batch", "id_to_token", "post_process", "num_special_tokens_to_add"),
    *("enable_truncation", "to_str", "train", "train_from_iterator"),
    *("_frozen", "_is_same", "__copy__"),
):
    setattr(AdoptedTokenizer, _name, _up_to_date(getattr(Tokenizer, _name)))
patches.BACKENDS.add(AdoptedTokenizer)


def _added_ids(backend: Any) -> dict[int, str]:
    return {id: token.content for id, token in backend.get_added_tokens_decoder().items()}


def _adopt(original: Any) -> AdoptedTokenizer:
    backend = AdoptedTokenizer.from_str(_serialized("tokenizer", original.to_str))
    if _added_ids(backend) != _added_ids(original):
        raise ValueError(
            "brisktok can't take over this tokenizer: its added tokens have other ids than saving "
            "and loading would give them. Call brisktok.install() before importing transformers."
        )
    if isinstance(backend.model, Unigram):
        backend.model = original.model
    backend.encode_special_tokens = original.encode_special_tokens
    vars(backend).update(vars(original))
    return backend


def accelerate(tokenizer: T) -> T:
    """Switches a loaded transformers tokenizer to brisktok, in place, and returns it.

    It takes the pipeline as it is now, edits included. A second call does nothing.
    """
    backend = getattr(tokenizer, "__dict__", {}).get("_tokenizer")
    if isinstance(backend, Tokenizer):
        patches.apply()
    elif _is_foreign(backend) and hasattr(tokenizer, "backend_tokenizer"):
        vars(tokenizer)["_tokenizer"] = _adopt(backend)
    else:
        raise TypeError(
            "accelerate takes a transformers tokenizer that runs on the tokenizers package (its "
            f"is_fast is True), not a {type(tokenizer).__name__}. For a processor or a pipeline, "
            "pass its .tokenizer; for a tokenizers.Tokenizer, use brisktok.Tokenizer.from_str."
        )
    return tokenizer
