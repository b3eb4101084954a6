"""BERT's pipeline."""

from typing import Any

from .. import decoders, models, normalizers, pre_tokenizers, processors
from .._files import StrPath
from .._tokenizer import Tokenizer
from ._parts import Token, Vocab, mark_special
from .base_tokenizer import BaseTokenizer


def _with_id(tokenizer: Tokenizer, name: str, token: Token) -> tuple[str, int]:
    if (id := tokenizer.token_to_id(str(token))) is None:
        raise TypeError(f"{name} not found in the vocabulary: {str(token)!r}")
    return str(token), id


class BertWordPieceTokenizer(BaseTokenizer):
    """WordPiece, with BERT's normalizer and special tokens."""

    def __init__(
        self,
        vocab: Vocab = None,
        unk_token: Token = "[UNK]",
        sep_token: Token = "[SEP]",
        cls_token: Token = "[CLS]",
        pad_token: Token = "[PAD]",
        mask_token: Token = "[MASK]",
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
        mark_special(tokenizer, *tokens.values())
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
    def from_file(cls, vocab: StrPath, **kwargs: Any) -> "BertWordPieceTokenizer":
        return cls(vocab, **kwargs)
