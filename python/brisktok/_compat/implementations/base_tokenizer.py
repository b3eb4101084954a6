"""What the ready-made pipelines share: each passes its calls on to the `Tokenizer` inside."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, Concatenate, ParamSpec, TypeVar

from ... import _files
from ..._native import Encoding
from ..._tokenizer import Tokenizer
from ...trainers import _trainers
from ...trainers._trainers import Trainer
from . import _parts

_P = ParamSpec("_P")
_T = TypeVar("_T")


def _forwarded(
    method: Callable[Concatenate[Tokenizer, _P], _T],
) -> Callable[Concatenate[Any, _P], _T]:
    @functools.wraps(method)
    def call(wrapper: Any, /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        return method(wrapper._tokenizer, *args, **kwargs)

    return call


def _forwarded_attribute(name: str) -> Any:
    return property(
        lambda wrapper: getattr(wrapper._tokenizer, name),
        lambda wrapper, value: setattr(wrapper._tokenizer, name, value),
    )


def _given(name: str, value: _T) -> _T:
    if value is None:
        raise ValueError(f"`{name}` can't be None")
    return value


class BaseTokenizer:
    """Wraps a `Tokenizer`. `parameters` are only for `repr` to show."""

    model = _forwarded_attribute("model")
    normalizer = _forwarded_attribute("normalizer")
    pre_tokenizer = _forwarded_attribute("pre_tokenizer")
    post_processor = _forwarded_attribute("post_processor")
    decoder = _forwarded_attribute("decoder")
    padding = _forwarded_attribute("padding")
    truncation = _forwarded_attribute("truncation")

    add_tokens = _forwarded(Tokenizer.add_tokens)
    enable_truncation = _forwarded(Tokenizer.enable_truncation)
    get_added_tokens_decoder = _forwarded(Tokenizer.get_added_tokens_decoder)
    get_vocab = _forwarded(Tokenizer.get_vocab)
    get_vocab_size = _forwarded(Tokenizer.get_vocab_size)
    id_to_token = _forwarded(Tokenizer.id_to_token)
    no_padding = _forwarded(Tokenizer.no_padding)
    no_truncation = _forwarded(Tokenizer.no_truncation)
    num_special_tokens_to_add = _forwarded(Tokenizer.num_special_tokens_to_add)
    post_process = _forwarded(Tokenizer.post_process)
    save = _forwarded(Tokenizer.save)
    to_str = _forwarded(Tokenizer.to_str)
    token_to_id = _forwarded(Tokenizer.token_to_id)

    def __init__(self, tokenizer: Tokenizer, parameters: dict[str, Any] | None = None) -> None:
        self._tokenizer = tokenizer
        self._parameters = {} if parameters is None else parameters

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={value}" for name, value in self._parameters.items())
        return f"Tokenizer(vocabulary_size={self._tokenizer.get_vocab_size()}, {shown})"

    def enable_padding(
        self,
        direction: str = "right",
        pad_to_multiple_of: int | None = None,
        pad_id: int = 0,
        pad_type_id: int = 0,
        pad_token: str = "[PAD]",
        length: int | None = None,
    ) -> None:
        self._tokenizer.enable_padding(
            direction, pad_id, pad_type_id, pad_token, length, pad_to_multiple_of
        )

    def add_special_tokens(self, special_tokens: Iterable[Any]) -> int:
        return self._tokenizer.add_special_tokens(special_tokens)

    def normalize(self, sequence: str) -> str:
        normalizer = self._tokenizer.normalizer
        return sequence if normalizer is None else normalizer.normalize_str(sequence)

    def encode(
        self,
        sequence: str | Iterable[str],
        pair: str | Iterable[str] | None = None,
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> Encoding:
        sequence = _given("sequence", sequence)
        return self._tokenizer.encode(sequence, pair, is_pretokenized, add_special_tokens)

    def encode_batch(
        self, inputs: Iterable[Any], is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> list[Encoding]:
        inputs = _given("inputs", inputs)
        return self._tokenizer.encode_batch(inputs, is_pretokenized, add_special_tokens)

    async def async_encode_batch(
        self, inputs: Iterable[Any], is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> list[Encoding]:
        inputs = _given("inputs", inputs)
        return await self._tokenizer.async_encode_batch(inputs, is_pretokenized, add_special_tokens)

    async_encode_batch_fast = async_encode_batch

    def decode(self, ids: Iterable[int], skip_special_tokens: bool = True) -> str:
        return self._tokenizer.decode(_given("ids", ids), skip_special_tokens)

    def decode_batch(
        self, sequences: Iterable[Iterable[int]], skip_special_tokens: bool = True
    ) -> list[str]:
        return self._tokenizer.decode_batch(_given("sequences", sequences), skip_special_tokens)

    async def async_decode_batch(
        self, sequences: Iterable[Iterable[int]], skip_special_tokens: bool = True
    ) -> list[str]:
        sequences = _given("sequences", sequences)
        return await self._tokenizer.async_decode_batch(sequences, skip_special_tokens)

    def save_model(self, directory: _files.StrPath, prefix: str | None = None) -> list[str]:
        """Writes the model's own files, such as vocab.json and merges.txt, and lists them."""
        return self._tokenizer.model.save(directory, prefix)

    def _train(self, corpus: _trainers.Corpus, trainer: Trainer, length: int | None) -> None:
        if isinstance(corpus, _parts.TextFiles):
            self._tokenizer.train(corpus, trainer)
        else:
            self._tokenizer.train_from_iterator(corpus, trainer, length)


class _BPETokenizer(BaseTokenizer):
    """A pipeline whose constructor starts with a vocabulary and merges."""

    @classmethod
    def from_file(
        cls, vocab_filename: _files.StrPath, merges_filename: _files.StrPath, **kwargs: Any
    ) -> Any:
        """Builds the pipeline on a vocab.json and a merges.txt."""
        construct: Any = cls
        return construct(vocab_filename, merges_filename, **kwargs)
