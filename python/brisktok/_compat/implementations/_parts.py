"""Steps that several of the ready-made pipelines are built with."""

import inspect
import os
from collections.abc import Callable, Sequence
from typing import Any

from ... import decoders, normalizers, pre_tokenizers
from ..._files import StrPath
from ..._native import AddedToken
from ..._tokenizer import Tokenizer

Token = str | AddedToken
Vocab = dict[str, int] | StrPath | None
Merges = list[tuple[str, str]] | StrPath | None
Files = StrPath | Sequence[StrPath]


class TextFiles(list[Any]):
    """Paths, in the place of an iterator of texts."""


def on_files(from_iterator: Callable[..., None]) -> Callable[..., None]:
    """A pipeline's `train`, which has the options of its `train_from_iterator`."""

    def train(self: Any, files: Files, *args: Any, **kwargs: Any) -> None:
        """Learns a new model from UTF-8 text files."""
        paths = [files] if isinstance(files, str | os.PathLike) else files
        from_iterator(self, TextFiles(paths), *args, **kwargs)

    own = inspect.signature(train)
    options = list(inspect.signature(from_iterator).parameters.values())[2:-1]
    parameters = [own.parameters["self"], own.parameters["files"], *options]
    train.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    return train


def tables(vocab: Vocab, merges: Merges) -> dict[str, Any]:
    """A BPE's arguments. Without both tables it starts empty."""
    return {} if vocab is None or merges is None else {"vocab": vocab, "merges": merges}


def mark_special(tokenizer: Tokenizer, *tokens: Token) -> None:
    """Makes special those of the tokens that the vocabulary has."""
    texts = map(str, tokens)
    tokenizer.add_special_tokens(
        [text for text in texts if tokenizer.token_to_id(text) is not None]
    )


def chain_normalizers(
    unicode_form: str | None, *, bert: bool = False, lowercase: bool
) -> normalizers.Normalizer | None:
    steps = [normalizers.unicode_normalizer_from_str(unicode_form)] if unicode_form else []
    if bert:
        steps.append(normalizers.BertNormalizer(lowercase=False))
    if lowercase:
        steps.append(normalizers.Lowercase())
    return normalizers.Sequence(steps) if len(steps) > 1 else next(iter(steps), None)


def use_metaspace(tokenizer: Tokenizer, replacement: str, add_prefix_space: bool) -> None:
    scheme = "always" if add_prefix_space else "never"
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(replacement, scheme)
    tokenizer.decoder = decoders.Metaspace(replacement, scheme)
