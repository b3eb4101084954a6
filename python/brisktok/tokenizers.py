"""The module that tokenizer classes name as theirs.

Some libraries, such as chonkie, know a `tokenizers` object by that word in its class's name.
Pickles name this module too, so it must never move.
"""

from ._compiled import CompiledTokenizer
from ._tokenizer import Tokenizer
from ._transformers.adopted import AdoptedTokenizer
from .implementations import (
    BaseTokenizer,
    BertWordPieceTokenizer,
    ByteLevelBPETokenizer,
    CharBPETokenizer,
    SentencePieceBPETokenizer,
    SentencePieceUnigramTokenizer,
)

__all__ = [
    "AdoptedTokenizer",
    "BaseTokenizer",
    "BertWordPieceTokenizer",
    "ByteLevelBPETokenizer",
    "CharBPETokenizer",
    "CompiledTokenizer",
    "SentencePieceBPETokenizer",
    "SentencePieceUnigramTokenizer",
    "Tokenizer",
]

for _name in __all__:
    globals()[_name].__module__ = __name__
