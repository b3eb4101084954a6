"""Ready-made pipelines for the classic model families."""

from . import _compat
from ._compat import implementations as _modules
from ._compat.implementations.base_tokenizer import BaseTokenizer
from ._compat.implementations.bert_wordpiece import BertWordPieceTokenizer
from ._compat.implementations.byte_level_bpe import ByteLevelBPETokenizer
from ._compat.implementations.char_level_bpe import CharBPETokenizer
from ._compat.implementations.sentencepiece_bpe import SentencePieceBPETokenizer
from ._compat.implementations.sentencepiece_unigram import SentencePieceUnigramTokenizer

__all__ = [
    "BaseTokenizer",
    "BertWordPieceTokenizer",
    "ByteLevelBPETokenizer",
    "CharBPETokenizer",
    "SentencePieceBPETokenizer",
    "SentencePieceUnigramTokenizer",
]

for _name, _module in vars(_modules).items():
    if not _name.startswith("_"):
        _compat.publish(_module, f"{__name__}.{_name}")
