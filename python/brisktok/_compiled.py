"""Running a tokenizer through the API of `tokenizers` 1.x."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from . import _checks, _native
from ._native import AddedToken, DecodeStream, Encoding

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._tokenizer import Tokenizer


class CompiledTokenizer(_native.CompiledTokenizer):
    """What `Tokenizer.compile` gives. It never changes, so later edits don't reach it."""

    __slots__ = ("_source",)

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._source = tokenizer

    def tokenize(self, input: str | Sequence[str], **options: Any) -> list[str]:
        """The tokens of `encode`, which takes the same options."""
        return self.decode_tokens(self.encode(input, **options))

    def decode_stream(
        self,
        ids: Encoding | Iterable[int] | None = None,
        skip_special_tokens: bool = False,
        *,
        stop: str | Iterable[str] | None = None,
    ) -> DecodeStream:
        """A stream whose `step` takes only ids. `ids` here are those of the prompt."""
        return DecodeStream(self, ids, skip_special_tokens, stop)

    @property
    def added_tokens(self) -> dict[int, AddedToken]:
        """A copy of each added token, by id."""
        return self._source.get_added_tokens_decoder()

    def get_added_tokens_decoder(self) -> dict[int, AddedToken]:
        return self.added_tokens

    def get_vocab(self, with_added_tokens: bool = True) -> dict[str, int]:
        return self._source.get_vocab(with_added_tokens)

    def get_vocab_size(self, with_added_tokens: bool = True) -> int:
        return self._source.get_vocab_size(with_added_tokens)

    def id_to_token(self, id: int) -> str | None:
        return self._source.id_to_token(id)

    def token_to_id(self, token: str) -> int | None:
        return self._source.token_to_id(token)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._source,)

    def __repr__(self) -> str:
        return f"Compiled{self._source!r}"


def get_max_threads() -> int:
    """`get_num_threads`, by its name in `tokenizers` 1.x."""
    return _native.get_num_threads()


def set_max_threads(max_threads: int | None) -> None:
    """`set_num_threads`, by its name in `tokenizers` 1.x."""
    if max_threads is not None and not hasattr(max_threads, "__index__"):
        raise _checks.wrong_type("max_threads", "an int or None", max_threads)
    if max_threads is not None and max_threads < 1:
        raise ValueError(f"max_threads must be 1 or more, or None for all cores, not {max_threads}")
    _native.set_num_threads(max_threads)
