"""A pipeline like SentencePiece's BPE."""

from collections.abc import Sequence

from ... import models, normalizers, trainers
from ..._tokenizer import Tokenizer
from ...trainers import _trainers
from . import _parts
from .base_tokenizer import _BPETokenizer


class SentencePieceBPETokenizer(_BPETokenizer):
    """BPE over characters, with a marker for each space."""

    def __init__(
        self,
        vocab: _parts.Vocab = None,
        merges: _parts.Merges = None,
        unk_token: _parts.Token = "<unk>",
        replacement: str = "▁",
        add_prefix_space: bool = True,
        dropout: float | None = None,
        fuse_unk: bool | None = False,
    ) -> None:
        model = models.BPE(
            **_parts.tables(vocab, merges),
            dropout=dropout,
            unk_token=str(unk_token),
            fuse_unk=fuse_unk,
        )
        tokenizer = Tokenizer(model)
        _parts.mark_special(tokenizer, unk_token)
        tokenizer.normalizer = normalizers.NFKC()
        _parts.use_metaspace(tokenizer, replacement, add_prefix_space)
        shown = dict(
            model="SentencePieceBPE",
            unk_token=unk_token,
            replacement=replacement,
            add_prefix_space=add_prefix_space,
            dropout=dropout,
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
            show_progress=show_progress,
        )
        self._train(iterator, trainer, length)

    train = _parts.on_files(train_from_iterator)
