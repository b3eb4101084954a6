"""The tokenizer. Encoding, decoding and vocabulary look-ups are inherited from the extension."""

from __future__ import annotations

import json
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from . import _checks, _native, _pickling
from ._chunks import Chunks
from ._compat.describe import describe
from ._compiled import CompiledTokenizer
from ._component import EDITING, Component, check_component, view
from ._files import StrPath
from ._lengths import Padding, Truncation
from ._native import Encoding
from .decoders import Decoder
from .models import Model, Unigram
from .normalizers import Normalizer
from .pre_tokenizers import PreTokenizer
from .processors import PostProcessor
from .trainers._trainers import Corpus, Trainer, trainer_for

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._metadata import Metadata

T = TypeVar("T")


class _Slot(Generic[T]):
    """The attribute for one of a tokenizer's components. Its view is made on first use."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, tokenizer: Tokenizer | None, owner: type) -> T:
        if tokenizer is None:
            return cast(T, self)
        with EDITING:
            if self.name not in tokenizer._components:
                handle = tokenizer._get_component(self.name)
                self._watch(tokenizer, handle and view(self.name, handle))
            return cast(T, tokenizer._components[self.name])

    def __set__(self, tokenizer: Tokenizer, value: T) -> None:
        is_cleared = value is None and self.name != "model"
        component = None if is_cleared else check_component(self.name, value, self.name)
        with EDITING:
            tokenizer._set_component(self.name, None if component is None else component._handle)
            self._watch(tokenizer, component)

    def _watch(self, tokenizer: Tokenizer, component: Component[Any] | None) -> None:
        if (previous := tokenizer._components.get(self.name)) is not None:
            previous._owners.discard(tokenizer)
        tokenizer._components[self.name] = component
        if component is not None:
            component._owners.add(tokenizer)


class Tokenizer(_native.Tokenizer):
    """A model with the stages around it. Threads may share one, even while it is being edited."""

    __slots__ = ("__dict__", "__weakref__", "_components")
    _components: dict[str, Component[Any] | None]

    normalizer = _Slot[Normalizer | None]()
    pre_tokenizer = _Slot[PreTokenizer | None]()
    model = _Slot[Model]()
    post_processor = _Slot[PostProcessor | None]()
    decoder = _Slot[Decoder | None]()

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        self._components = {}
        return self

    def __init__(self, model: Model) -> None:
        self.model = model

    @classmethod
    def _wrap(cls, source: _native.Tokenizer) -> Self:
        """A tokenizer that starts as `source` is now, and shares all that it has compiled."""
        self = cls.__new__(cls)
        self._become(source)
        return self

    def _frozen(self) -> Tokenizer:
        """A plain tokenizer that stays as this one is now."""
        return Tokenizer._wrap(self)

    @classmethod
    def from_str(cls, json: str) -> Self:
        """Reads the text of a tokenizer.json."""
        if not isinstance(json, str):
            raise TypeError(f"json must be str, not {type(json).__name__}; from_buffer takes bytes")
        return cls._wrap(_native.read_json(str.encode(json)))

    @classmethod
    def from_buffer(cls, buffer: bytes) -> Self:
        """Reads the bytes of a tokenizer.json."""
        return cls._wrap(_native.read_json(buffer))

    @classmethod
    def from_file(cls, path: StrPath) -> Self:
        """Reads a tokenizer.json. `brisktok.load` reads other formats too."""
        return cls._wrap(_native.read_json_file(path))

    @classmethod
    def from_pretrained(
        cls,
        identifier: str,
        revision: str = "main",
        token: str | bool | None = None,
        *,
        cache_dir: StrPath | None = None,
        force_download: bool = False,
        local_files_only: bool = False,
        subfolder: str | None = None,
    ) -> Self:
        """Reads the tokenizer.json of a model on the Hugging Face Hub, through the Hub's cache."""
        from huggingface_hub import hf_hub_download

        path = hf_hub_download(
            identifier,
            "tokenizer.json",
            revision=revision,
            token=token,
            cache_dir=None if cache_dir is None else os.fspath(cache_dir),
            force_download=force_download,
            local_files_only=local_files_only,
            subfolder=subfolder,
        )
        return cls.from_file(path)

    def compile(self) -> CompiledTokenizer:
        """This tokenizer as it is now, ready to run, with the calls of `tokenizers` 1.x."""
        return CompiledTokenizer(self._frozen())

    @property
    def truncation(self) -> Truncation | None:
        """The arguments of `enable_truncation` that are stored, or None."""
        return Truncation._of(super().truncation)

    @truncation.setter
    def truncation(self, truncation: Truncation | None) -> None:
        if truncation is None:
            self.no_truncation()
        elif isinstance(truncation, Truncation):
            self.enable_truncation(**truncation)
        else:
            raise _checks.wrong_type("truncation", "a Truncation or None", truncation)

    @property
    def padding(self) -> Padding | None:
        """The arguments of `enable_padding` that are stored, or None."""
        return Padding._of(super().padding)

    @padding.setter
    def padding(self, padding: Padding | None) -> None:
        if padding is None:
            self.no_padding()
        elif isinstance(padding, Padding):
            self.enable_padding(**padding)
        else:
            raise _checks.wrong_type("padding", "a Padding or None", padding)

    def train(self, files: Sequence[StrPath], trainer: Trainer | None = None) -> None:
        """Learns a new model from UTF-8 text files, each line being one text."""
        if isinstance(files, str | bytes) or not isinstance(files, Iterable):
            raise _checks.wrong_type("files", "a list of paths", files)
        trainer_for(self, trainer)._train(self, files=list(files))

    def train_from_iterator(
        self, iterator: Corpus, trainer: Trainer | None = None, length: int | None = None
    ) -> None:
        """Learns a new model from texts or batches of texts. `length` is for the progress bar."""
        trainer_for(self, trainer)._train(self, texts=iterator, length=length)

    @property
    def metadata(self) -> Metadata:
        """Special tokens by role, stop ids, the maximum length and the chat templates."""
        from ._metadata import Metadata

        return Metadata(**json.loads(self._full_metadata()))

    @metadata.setter
    def metadata(self, metadata: Metadata) -> None:
        self._stored_metadata = json.dumps(vars(metadata))

    def chunk(
        self,
        texts: _native._Texts,
        max_tokens: int | None = None,
        overlap: int = 0,
        markdown: bool = False,
        add_special_tokens: bool = True,
    ) -> Chunks:
        """Cuts each text into chunks of at most `max_tokens`, by default what the model reads.

        A chunk ends at the strongest boundary that leaves it half full: that of a paragraph, a
        line, a sentence, a word or a grapheme. It shares at most `overlap` tokens with the one
        before. `markdown` prefers headings, and keeps code, tables and list items whole.
        """
        return Chunks(
            *_native.chunk(self, texts, max_tokens, overlap, markdown, add_special_tokens)
        )

    def apply_chat_template(
        self,
        messages: Sequence[Any],
        tools: Sequence[Mapping[str, Any] | Callable[..., Any]] | None = None,
        **options: Any,
    ) -> Any:
        """The prompt for a conversation, or for each of a list of them, as transformers renders it.

        The options are transformers': `add_generation_prompt`, `continue_final_message`,
        `documents`, and `chat_template` (a name or a source). The result is text, or with
        `tokenize=True` ids, for which there are also `return_dict` and
        `return_assistant_tokens_mask`. In ids, only the template's own text makes control tokens,
        unless `sanitize_control_tokens=False`. Any other keyword is a variable for the template.
        """
        return _native.apply_chat_template(self, messages, tools, options)

    def encode_chat(
        self,
        conversations: Iterable[Any],
        tools: Sequence[Mapping[str, Any] | Callable[..., Any]] | None = None,
        add_generation_prompt: bool = False,
        max_length: int | None = None,
        **variables: Any,
    ) -> _native.ChatBatch:
        """Many conversations as a `FlatBatch`, whose `assistant` marks what the model generates.

        A conversation is a list of messages, or a record with `messages` and its own `tools`.
        `max_length` cuts each row and its mask. `documents`, `chat_template`,
        `continue_final_message`, `sanitize_control_tokens` and the template's variables are as in
        `apply_chat_template`.
        """
        variables["add_generation_prompt"] = add_generation_prompt
        return _native.encode_chat(self, conversations, tools, max_length, variables)

    def encode_segments(self, segments: Iterable[tuple[str, bool]]) -> list[int]:
        """The ids of pieces of text, joined. Only those paired with True make control tokens."""
        return _native.encode_segments(self, segments)

    def _component_changed(self, component: Component[Any]) -> None:
        if self._components.get(component._slot) is component:
            self._set_component(component._slot, component._handle)

    def _in_thread(self, method: Callable[..., T], *arguments: Any) -> Awaitable[T]:
        """Starts a call on the tokenizer and lists as they are now, whatever is edited later."""
        import asyncio

        arguments = tuple(each.copy() if isinstance(each, list) else each for each in arguments)
        return asyncio.get_running_loop().run_in_executor(None, method, self._frozen(), *arguments)

    def async_encode(
        self,
        sequence: str | Iterable[str],
        pair: str | Iterable[str] | None = None,
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> Awaitable[Encoding]:
        """`encode`, on the running event loop's executor."""
        return self._in_thread(
            Tokenizer.encode, sequence, pair, is_pretokenized, add_special_tokens
        )

    def async_encode_batch(
        self, input: Iterable[Any], is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> Awaitable[list[Encoding]]:
        """`encode_batch`, on the running event loop's executor."""
        return self._in_thread(Tokenizer.encode_batch, input, is_pretokenized, add_special_tokens)

    async_encode_batch_fast = async_encode_batch

    def async_decode_batch(
        self, sequences: Iterable[Iterable[int]], skip_special_tokens: bool = True
    ) -> Awaitable[list[str]]:
        """`decode_batch`, on the running event loop's executor."""
        return self._in_thread(Tokenizer.decode_batch, sequences, skip_special_tokens)

    def __copy__(self) -> Self:
        return self._wrap(self)

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def __getstate__(self) -> bytes:
        return self.to_str().encode()

    def __setstate__(self, state: bytes) -> None:
        # Only under our own version do added tokens keep the ids that are written beside them.
        source = _native.read_pickled_json(
            state.replace(b'{"version":"1.0"', b'{"version":"brisktok-1"')
        )
        with EDITING:
            self._become(source)
            self._components = {}

    def __reduce__(self) -> tuple[Any, ...]:
        not_in_json: dict[str, object] = {
            "encode_special_tokens": self.encode_special_tokens,
            "cache_limit": self.cache_limit,
            "_stored_metadata": self._stored_metadata,
            "_scopes": self._scopes,
        }
        if isinstance(model := self.model, Unigram):
            not_in_json |= {"model.alpha": model.alpha, "model.nbest_size": model.nbest_size}
        return _pickling.reduce(self, not_in_json)

    def __repr__(self) -> str:
        return describe(self, self.to_str, brief=False)

    def __str__(self) -> str:
        return describe(self, self.to_str, brief=True)
