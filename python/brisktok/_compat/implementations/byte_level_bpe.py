"""GPT-2's pipeline."""

from collections.abc import Sequence

from ... import decoders, models, pre_tokenizers, processors, trainers
from ..._tokenizer import Tokenizer
from ...trainers import _trainers
from . import _parts
from .base_tokenizer import _BPETokenizer


class ByteLevelBPETokenizer(_BPETokenizer):
    """BPE over the bytes of the text."""

    def __init__(
        self,
        vocab: _parts.Vocab = None,
        merges: _parts.Merges = None,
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
        tokenizer.normalizer = _parts.chain_normalizers(unicode_normalizer, lowercase=lowercase)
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

    def train_from_iterator(
        self,
        iterator: _trainers.Corpus,
        vocab_size: int = 30000,
        min_frequency: int = 2,
        show_progress: bool = True,
        special_tokens: Sequence[_parts.Token] = (),
        length: int | None = None,
    ) -> None:
        """Learns a new model from texts or batches of texts."""
        trainer = trainers.BpeTrainer(
            vocab_size=vocab_size,
            min_frequency=min_frequency,
            show_progress=show_progress,
            special_tokens=special_tokens,
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        )
        self._train(iterator, trainer, length)

    train = _parts.on_files(train_from_iterator)
