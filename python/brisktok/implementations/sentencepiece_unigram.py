"""A pipeline like SentencePiece's Unigram."""

import os

from .. import models, normalizers
from .._files import StrPath
from .._load import load
from .._settings import Regex
from .._tokenizer import Tokenizer
from ._parts import use_metaspace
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
        use_metaspace(tokenizer, replacement, add_prefix_space)
        shown = dict(
            model="SentencePieceUnigram", replacement=replacement, add_prefix_space=add_prefix_space
        )
        super().__init__(tokenizer, shown)

    @classmethod
    def from_spm(cls, filename: StrPath) -> "SentencePieceUnigramTokenizer":
        """Reads a SentencePiece Unigram model, with the meaning that SentencePiece gives it."""
        tokenizer = load(os.path.abspath(filename))
        if not isinstance(tokenizer.model, models.Unigram):
            kind = type(tokenizer.model).__name__
            raise ValueError(f"{filename} holds a {kind} model, not Unigram; use brisktok.load")
        wrapper = cls.__new__(cls)
        BaseTokenizer.__init__(wrapper, tokenizer, {"model": "SentencePieceUnigram"})
        return wrapper
