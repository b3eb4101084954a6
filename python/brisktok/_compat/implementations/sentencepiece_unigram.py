"""A pipeline like SentencePiece's Unigram."""

import os
from collections.abc import Sequence

from ... import _files, models, normalizers, trainers
from ..._load import load
from ..._settings import Regex
from ..._tokenizer import Tokenizer
from ...trainers import _trainers
from . import _parts
from .base_tokenizer import BaseTokenizer


class SentencePieceUnigramTokenizer(BaseTokenizer):
    """Unigram, with a marker for each space."""

    def __init__(
        self,
        vocab: list[tuple[str, float]] | None = None,
        replacement: str = "▁",
        add_prefix_space: bool = True,
    ) -> None:
        tokenizer = Tokenizer(models.Unigram(vocab))
        tokenizer.normalizer = normalizers.Sequence(
            [normalizers.Nmt(), normalizers.NFKC(), normalizers.Replace(Regex(" {2,}"), " ")]
        )
        _parts.use_metaspace(tokenizer, replacement, add_prefix_space)
        shown = dict(
            model="SentencePieceUnigram", replacement=replacement, add_prefix_space=add_prefix_space
        )
        super().__init__(tokenizer, shown)

    @classmethod
    def from_spm(cls, filename: _files.StrPath) -> "SentencePieceUnigramTokenizer":
        """Reads a SentencePiece Unigram model, with the meaning that SentencePiece gives it."""
        tokenizer = load(os.path.abspath(filename))
        if not isinstance(tokenizer.model, models.Unigram):
            kind = type(tokenizer.model).__name__
            raise ValueError(f"{filename} holds a {kind} model, not Unigram; use brisktok.load")
        wrapper = cls.__new__(cls)
        BaseTokenizer.__init__(wrapper, tokenizer, {"model": "SentencePieceUnigram"})
        return wrapper

    def train_from_iterator(
        self,
        iterator: _trainers.Corpus,
        vocab_size: int = 8000,
        show_progress: bool = True,
        special_tokens: Sequence[_parts.Token] | None = None,
        initial_alphabet: Sequence[str] | None = None,
        unk_token: str | None = None,
        length: int | None = None,
    ) -> None:
        """Learns a new model from texts or batches of texts."""
        trainer = trainers.UnigramTrainer(
            vocab_size=vocab_size,
            show_progress=show_progress,
            special_tokens=special_tokens or (),
            initial_alphabet=initial_alphabet or (),
            unk_token=unk_token,
        )
        self._train(iterator, trainer, length)

    train = _parts.on_files(train_from_iterator)
