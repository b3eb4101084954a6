"""A pipeline like SentencePiece's BPE."""

from .. import models, normalizers
from .._tokenizer import Tokenizer
from ._parts import Merges, Token, Vocab, mark_special, tables, use_metaspace
from .base_tokenizer import _BPETokenizer


class SentencePieceBPETokenizer(_BPETokenizer):
    """BPE over characters, with a marker for each space."""

    def __init__(
        self,
        vocab: Vocab = None,
        merges: Merges = None,
        unk_token: Token = "<unk>",
        replacement: str = "▁",
        add_prefix_space: bool = True,
        dropout: float | None = None,
        fuse_unk: bool | None = False,
    ) -> None:
        model = models.BPE(
            **tables(vocab, merges), dropout=dropout, unk_token=str(unk_token), fuse_unk=fuse_unk
        )
        tokenizer = Tokenizer(model)
        mark_special(tokenizer, unk_token)
        tokenizer.normalizer = normalizers.NFKC()
        use_metaspace(tokenizer, replacement, add_prefix_space)
        shown = dict(
            model="SentencePieceBPE",
            unk_token=unk_token,
            replacement=replacement,
            add_prefix_space=add_prefix_space,
            dropout=dropout,
        )
        super().__init__(tokenizer, shown)
