"""BERT's pipeline."""

from collections.abc import Sequence
from typing import Any

from ... import _files, decoders, models, normalizers, pre_tokenizers, processors, trainers
from ..._tokenizer import Tokenizer
from ...trainers import _trainers
from . import _parts
from .base_tokenizer import BaseTokenizer


def _with_id(tokenizer: Tokenizer, name: str, token: _parts.Token) -> tuple[str, int]:
    if (id := tokenizer.token_to_id(str(token))) is None:
        raise TypeError(f"{name} not found in the vocabulary: {str(token)!r}")
    return str(token), id


_SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")


class BertWordPieceTokenizer(BaseTokenizer):
    """WordPiece, with BERT's normalizer and special tokens."""

    def __init__(
        self,
        vocab: _parts.Vocab = None,
        unk_token: _parts.Token = "[UNK]",
        sep_token: _parts.Token = "[SEP]",
        cls_token: _parts.Token = "[CLS]",
        pad_token: _parts.Token = "[PAD]",
        mask_token: _parts.Token = "[MASK]",
        clean_text: bool = True,
        handle_chinese_chars: bool = True,
        strip_accents: bool | None = None,
        lowercase: bool = True,
        wordpieces_prefix: str = "##",
    ) -> None:
        tokens = {
            "unk_token": unk_token,
            "sep_token": sep_token,
            "cls_token": cls_token,
            "pad_token": pad_token,
            "mask_token": mask_token,
        }
        cleaning: dict[str, Any] = {
            "clean_text": clean_text,
            "handle_chinese_chars": handle_chinese_chars,
            "strip_accents": strip_accents,
            "lowercase": lowercase,
        }
        tokenizer = Tokenizer(models.WordPiece(vocab, str(unk_token)))
        _parts.mark_special(tokenizer, *tokens.values())
        tokenizer.normalizer = normalizers.BertNormalizer(**cleaning)
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.decoder = decoders.WordPiece(wordpieces_prefix)
        if vocab is not None:
            tokenizer.post_processor = processors.BertProcessing(
                _with_id(tokenizer, "sep_token", sep_token),
                _with_id(tokenizer, "cls_token", cls_token),
            )
        shown = {**tokens, **cleaning, "wordpieces_prefix": wordpieces_prefix}
        super().__init__(tokenizer, {"model": "BertWordPiece", **shown})

    @classmethod
    def from_file(cls, vocab: _files.StrPath, **kwargs: Any) -> "BertWordPieceTokenizer":
        return cls(vocab, **kwargs)

    def train_from_iterator(
        self,
        iterator: _trainers.Corpus,
        vocab_size: int = 30000,
        min_frequency: int = 2,
        limit_alphabet: int = 1000,
        initial_alphabet: Sequence[str] = (),
        special_tokens: Sequence[_parts.Token] = _SPECIAL_TOKENS,
        show_progress: bool = True,
        wordpieces_prefix: str = "##",
        length: int | None = None,
    ) -> None:
        """Learns a new model from texts or batches of texts."""
        trainer = trainers.WordPieceTrainer(
            vocab_size=vocab_size,
            min_frequency=min_frequency,
            limit_alphabet=limit_alphabet,
            initial_alphabet=initial_alphabet,
            special_tokens=special_tokens,
            show_progress=show_progress,
            continuing_subword_prefix=wordpieces_prefix,
        )
        self._train(iterator, trainer, length)

    train = _parts.on_files(train_from_iterator)
