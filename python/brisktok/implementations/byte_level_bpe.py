"""GPT-2's pipeline."""

from .. import decoders, models, pre_tokenizers, processors
from .._tokenizer import Tokenizer
from ._parts import Merges, Vocab, chain_normalizers
from .base_tokenizer import _BPETokenizer


class ByteLevelBPETokenizer(_BPETokenizer):
    """BPE over the bytes of the text."""

    def __init__(
        self,
        vocab: Vocab = None,
        merges: Merges = None,
        add_prefix_space: bool = False,
        lowercase: bool = False,
        dropout: float | None = None,
        unicode_normalizer: str | None = None,
        continuing_subword_prefix: str | None = None,
        end_of_word_suffix: str | None = None,
        trim_offsets: bool = False,
    ) -> None:
        model = models.BPE()
        if vocab is not None and merges is not None:
            model = models.BPE(
                vocab,
                merges,
                dropout=dropout,
                continuing_subword_prefix=continuing_subword_prefix or "",
                end_of_word_suffix=end_of_word_suffix or "",
            )
        tokenizer = Tokenizer(model)
        tokenizer.normalizer = chain_normalizers(unicode_normalizer, lowercase=lowercase)
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space)
        tokenizer.post_processor = processors.ByteLevel(trim_offsets=trim_offsets)
        tokenizer.decoder = decoders.ByteLevel()
        shown = dict(
            model="ByteLevelBPE",
            add_prefix_space=add_prefix_space,
            lowercase=lowercase,
            dropout=dropout,
            unicode_normalizer=unicode_normalizer,
            continuing_subword_prefix=continuing_subword_prefix,
            end_of_word_suffix=end_of_word_suffix,
            trim_offsets=trim_offsets,
        )
        super().__init__(tokenizer, shown)
