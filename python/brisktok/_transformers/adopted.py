"""`accelerate`: a brisktok backend in a process whose `tokenizers` is the real one.

transformers and its users go on making and testing for that package's types, so this backend takes
and gives those. Stored pickles name `AdoptedTokenizer`, so it must never move.
"""

from __future__ import annotations

import json
import weakref
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from .. import _native
from .._component import EDITING, Component, view
from .._native import AddedToken
from .._tokenizer import Tokenizer
from ..models import Unigram
from . import patches, reference
from .reference import is_foreign

if TYPE_CHECKING:
    from typing_extensions import Self

T = TypeVar("T")


# What can be set on a foreign model.
_MODEL_SETTINGS = (
    *("alpha", "nbest_size", "dropout", "fuse_unk", "byte_fallback", "ignore_merges", "unk_token"),
    *("continuing_subword_prefix", "end_of_word_suffix", "max_input_chars_per_word"),
)

_backends: weakref.WeakSet[AdoptedTokenizer] = weakref.WeakSet()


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
    return getattr(reference.package().Tokenizer.from_str(json.dumps(document)), slot)


def _our_token(token: Any, make_special: bool) -> Any:
    if not is_foreign(token):
        return token
    if make_special:
        token.special = True
    return AddedToken(**token.__getstate__())


def _state(slot: str, component: Any) -> Any:
    """What changes when a foreign component is edited."""
    if slot == "model":
        return {name: getattr(component, name, None) for name in _MODEL_SETTINGS}
    return _serialized(slot, component.__getstate__)


class _Held(NamedTuple):
    """A foreign component that the user may hold, and its state when it was last taken over."""

    component: Any
    state: Any


def _take_over_edits() -> None:
    """An edit doesn't say which component it reached, since several objects may share one."""
    with EDITING:
        for backend in list(_backends):
            for slot, (component, old) in list(backend._held.items()):
                if (new := _state(slot, component)) == old:
                    continue
                if slot == "model":
                    for name, value in new.items() - old.items():
                        setattr(backend.model, name, value)
                    backend._hold(slot, component)
                else:
                    setattr(backend, slot, component)


class _AdoptedSlot:
    """The attribute for a component. Stages are read in the reference's classes."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        self.inherited = vars(Tokenizer)[name]

    def __get__(self, backend: AdoptedTokenizer | None, owner: type) -> Any:
        if backend is None:
            return self
        with EDITING:
            ours = self.inherited.__get__(backend, owner)
            if ours is None or self.name == "model" or self.name in backend._given_ours:
                return ours
            if self.name not in backend._held:
                backend._hold(self.name, _foreign_stage(self.name, ours))
            return backend._held[self.name].component

    def __set__(self, backend: AdoptedTokenizer, value: Any) -> None:
        with EDITING:
            if is_foreign(value):
                self.inherited.__set__(backend, _our_component(self.name, value))
                backend._hold(self.name, value)
                backend._given_ours.discard(self.name)
            else:
                self.inherited.__set__(backend, value)
                backend._held.pop(self.name, None)
                backend._given_ours.add(self.name)


class AdoptedTokenizer(Tokenizer):
    """The backend of a transformers tokenizer after `accelerate`."""

    __slots__ = ("_given_ours", "_held")
    _given_ours: set[str]  # the slots that were set to brisktok's own components
    _held: dict[str, _Held]

    normalizer: Any = _AdoptedSlot()
    pre_tokenizer: Any = _AdoptedSlot()
    model: Any = _AdoptedSlot()
    post_processor: Any = _AdoptedSlot()
    decoder: Any = _AdoptedSlot()

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        self._given_ours = set()
        self._held = {}
        # Here, so that they also hold in a process that only unpickles one.
        with EDITING:
            patches.apply()
            reference.connect(_take_over_edits)
        return self

    def _hold(self, slot: str, component: Any) -> None:
        with EDITING:
            self._held[slot] = _Held(component, _state(slot, component))
            _backends.add(self)

    def add_tokens(self, tokens: Iterable[Any]) -> int:
        return super().add_tokens(_each_token(tokens, make_special=False))

    def add_special_tokens(self, tokens: Iterable[Any]) -> int:
        return super().add_special_tokens(_each_token(tokens, make_special=True))

    def get_added_tokens_decoder(self) -> dict[int, Any]:
        foreign = reference.package().AddedToken
        tokens = super().get_added_tokens_decoder()
        return {id: foreign(**token.__getstate__()) for id, token in tokens.items()}

    def __setstate__(self, state: bytes) -> None:
        super().__setstate__(state)
        self._given_ours = set()
        self._held = {}


def _each_token(tokens: Any, make_special: bool) -> Any:
    if isinstance(tokens, str) or not isinstance(tokens, Iterable):
        return tokens  # for the inherited method to refuse
    return [_our_token(token, make_special) for token in tokens]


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
    for slot in ("normalizer", "pre_tokenizer", "model", "post_processor", "decoder"):
        if (component := getattr(original, slot)) is not None:
            backend._hold(slot, component)
    backend.encode_special_tokens = original.encode_special_tokens
    vars(backend).update(vars(original))
    return backend


def accelerate(tokenizer: object) -> None:
    backend = getattr(tokenizer, "__dict__", {}).get("_tokenizer")
    if isinstance(backend, Tokenizer):
        patches.apply()
    elif is_foreign(backend) and hasattr(tokenizer, "backend_tokenizer"):
        vars(tokenizer)["_tokenizer"] = _adopt(backend)
    else:
        raise TypeError(
            "accelerate takes a transformers tokenizer that runs on the tokenizers package (its "
            f"is_fast is True) or a tiktoken Encoding, not a {type(tokenizer).__name__}. For a "
            "processor or a pipeline, pass its .tokenizer; for a tokenizers.Tokenizer, use "
            "brisktok.Tokenizer.from_str."
        )
