"""The pipeline of the original BPE, as in the first GPT."""

from .. import decoders, models, pre_tokenizers
from .._tokenizer import Tokenizer
from ._parts import Merges, Token, Vocab, chain_normalizers, mark_special, tables
from .base_tokenizer import _BPETokenizer


class CharBPETokenizer(_BPETokenizer):
    """BPE over characters, with a suffix on the last token of each word."""

    def __init__(
        self,
        vocab: Vocab = None,
        merges: Merges = None,
        unk_token: Token = "<unk>",
        suffix: str = "</w>",
        dropout: float | None = None,
        lowercase: bool = False,
        unicode_normalizer: str | None = None,
        bert_normalizer: bool = True,
        split_on_whitespace_only: bool = False,
    ) -> None:
        model = models.BPE(
            **tables(vocab, merges),
            dropout=dropout,
            unk_token=str(unk_token),
            end_of_word_suffix=suffix,
        )
        tokenizer = Tokenizer(model)
        mark_special(tokenizer, unk_token)
        tokenizer.normalizer = chain_normalizers(
            unicode_normalizer, bert=bert_normalizer, lowercase=lowercase
        )
        tokenizer.pre_tokenizer = (
            pre_tokenizers.WhitespaceSplit()
            if split_on_whitespace_only
            else pre_tokenizers.BertPreTokenizer()
        )
        tokenizer.decoder = decoders.BPEDecoder(suffix)
        shown = dict(
            model="BPE",
            unk_token=unk_token,
            suffix=suffix,
            dropout=dropout,
            lowercase=lowercase,
            unicode_normalizer=unicode_normalizer,
            bert_normalizer=bert_normalizer,
            split_on_whitespace_only=split_on_whitespace_only,
        )
        super().__init__(tokenizer, shown)
