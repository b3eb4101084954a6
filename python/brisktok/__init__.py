"""An exact, fast drop-in for Hugging Face tokenizers."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from . import (
    _compat,
    decoders,
    grammars,
    implementations,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)
from . import tokenizers as tokenizers
from ._accelerate import accelerate
from ._chunks import Chunks
from ._compat.aliases import (
    EncodeInput,
    InputSequence,
    OffsetReferential,
    Offsets,
    OffsetType,
    PreTokenizedEncodeInput,
    PreTokenizedInputSequence,
    SplitDelimiterBehavior,
    TextEncodeInput,
    TextInputSequence,
)
from ._compat.normalized import NormalizedString
from ._compat.pre_tokenized import PreTokenizedString, Token
from ._compiled import CompiledTokenizer, get_max_threads, set_max_threads
from ._export import LossyExportError, export
from ._install import install
from ._lengths import Padding, Truncation
from ._load import load
from ._native import (
    AddedToken,
    DecodeStream,
    DLPackExporter,
    Encoding,
    FlatBatch,
    get_num_threads,
    set_num_threads,
)
from ._native import __version__ as __version__
from ._settings import Regex
from ._show import show
from ._tokenizer import Tokenizer
from .implementations import (
    BertWordPieceTokenizer,
    ByteLevelBPETokenizer,
    CharBPETokenizer,
    SentencePieceBPETokenizer,
    SentencePieceUnigramTokenizer,
)

__all__ = [
    "AddedToken",
    "BertWordPieceTokenizer",
    "ByteLevelBPETokenizer",
    "CharBPETokenizer",
    "Chunks",
    "CompiledTokenizer",
    "DLPackExporter",
    "DecodeStream",
    "EncodeInput",
    "Encoding",
    "FlatBatch",
    "InputSequence",
    "LossyExportError",
    "NormalizedString",
    "OffsetReferential",
    "OffsetType",
    "Offsets",
    "Padding",
    "PreTokenizedEncodeInput",
    "PreTokenizedInputSequence",
    "PreTokenizedString",
    "Regex",
    "SentencePieceBPETokenizer",
    "SentencePieceUnigramTokenizer",
    "SplitDelimiterBehavior",
    "TextEncodeInput",
    "TextInputSequence",
    "Token",
    "Tokenizer",
    "Truncation",
    "accelerate",
    "decoders",
    "export",
    "get_max_threads",
    "get_num_threads",
    "grammars",
    "implementations",
    "install",
    "load",
    "models",
    "normalizers",
    "pre_tokenizers",
    "processors",
    "set_max_threads",
    "set_num_threads",
    "show",
    "trainers",
]

_compat.publish(_compat.aliases, "brisktok._typing")
_compat.publish(_compat.normalized, "brisktok._normalized")
_compat.publish(_compat.pre_tokenized, "brisktok._pre_tokenized")

if _TYPE_CHECKING:
    from . import corpus as corpus
else:

    def __getattr__(name: str) -> object:
        """`brisktok.corpus` is imported on first use, as it loads NumPy."""
        if name != "corpus":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        import importlib

        return importlib.import_module(".corpus", __name__)
