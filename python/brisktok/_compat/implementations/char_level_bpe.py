"""The pipeline of the original BPE, as in the first GPT."""

from collections.abc import Sequence

from ... import decoders, models, pre_tokenizers, trainers
from ..._tokenizer import Tokenizer
from ...trainers import _trainers
from . import _parts
from .base_tokenizer import _BPETokenizer


class CharBPETokenizer(_BPETokenizer):
    """BPE over characters, with a suffix on the last token of each word."""

    def __init__(
        self,
        vocab: _parts.Vocab = None,
        merges: _parts.Merges = None,
        unk_token: _parts.Token = "<unk>",
        suffix: str = "</w>",
        dropout: float | None = None,
        lowercase: bool = False,
        unicode_normalizer: str | None = None,
        bert_normalizer: bool = True,
        split_on_whitespace_only: bool = False,
    ) -> None:
        model = models.BPE(
            **_parts.tables(vocab, merges),
            dropout=dropout,
            unk_token=str(unk_token),
            end_of_word_suffix=suffix,
        )
        tokenizer = Tokenizer(model)
        _parts.mark_special(tokenizer, unk_token)
        tokenizer.normalizer = _parts.chain_normalizers(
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

    def train_from_iterator(
        self,
        iterator: _trainers.Corpus,
        vocab_size: int = 30000,
        min_frequency: int = 2,
        special_tokens: Sequence[_parts.Token] = ("<unk>",),
        limit_alphabet: int = 1000,
        initial_alphabet: Sequence[str] = (),
        suffix: str | None = "</w>",
        show_progress: bool = True,
        length: int | None = None,
    ) -> None:
        """Learns a new model from texts or batches of texts."""
        trainer = trainers.BpeTrainer(
            vocab_size=vocab_size,
            min_frequency=min_frequency,
            special_tokens=special_tokens,
            limit_alphabet=limit_alphabet,
            initial_alphabet=initial_alphabet,
            end_of_word_suffix=suffix,
            show_progress=show_progress,
        )
        self._train(iterator, trainer, length)

    train = _parts.on_files(train_from_iterator)
