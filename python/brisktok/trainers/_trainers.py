"""The trainers that `Tokenizer.train` takes."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from .. import _checks, _native
from .._compat.describe import describe_trainer
from .._component import EDITING
from .._files import StrPath
from .._native import AddedToken
from ._options import HasMergeOptions, HasOptions, Option, check_alphabet
from ._progress import reporting

if TYPE_CHECKING:
    from .._tokenizer import Tokenizer

Corpus = Iterable[str | Iterable[str]]


class Trainer(HasOptions):
    """The base class of trainers."""

    _name: ClassVar[str]  # in `repr` and pickles, whatever a subclass is called
    _word_count = 0

    vocab_size = Option[int](_checks.count)

    def __init__(self) -> None:
        raise TypeError("Trainer is a base class; make one of its subclasses, such as BpeTrainer")

    def _train(
        self,
        tokenizer: Tokenizer,
        *,
        files: Sequence[StrPath] | None = None,
        texts: Corpus = (),
        length: int | None = None,
    ) -> None:
        settings = self._settings()
        style = settings.get("progress_format", "indicatif")
        with reporting(self.show_progress, style) as report:
            model, self._word_count = _native.train_model(
                tokenizer, self._name, settings, files, texts, length or 0, report
            )
        with EDITING:
            _native.adopt_model(tokenizer, model, settings)
            tokenizer.model._replace(model)

    def _fields(self) -> dict[str, Any]:
        """As `tokenizers` lays a trainer out. It keeps the corpus's words there, and we don't."""
        return {**self._options, "words": {}}

    def _restore(self, fields: dict[str, Any]) -> None:
        self._options = {name: value for name, value in fields.items() if name != "words"}

    def __getstate__(self) -> bytes:
        state = {self._name: self._fields()}
        return json.dumps(state, ensure_ascii=False, separators=(",", ":")).encode()

    def __setstate__(self, state: bytes) -> None:
        self._restore(json.loads(state)[self._name])

    def __repr__(self) -> str:
        return describe_trainer(self._name, self._fields(), brief=False)

    def __str__(self) -> str:
        return describe_trainer(self._name, self._fields(), brief=True)


def _check_progress_format(name: str, value: object) -> str:
    stored = {"indicatif": "Indicatif", "json": "JsonLines", "silent": "Silent"}
    if (style := _checks.text(name, value)) not in stored:
        warnings.warn(f"ignoring {name}={style!r}; use one of {', '.join(stored)}", stacklevel=3)
    return stored.get(style, "Indicatif")


class _MergeTrainer(Trainer, HasMergeOptions):
    """What the trainers of BPE and WordPiece share."""

    progress_format = Option[str](
        _check_progress_format, lambda stored: stored.removesuffix("Lines").lower()
    )


class BpeTrainer(_MergeTrainer):
    """Trains a BPE model, by merging the commonest pair of tokens until the vocabulary is full."""

    _name = "BpeTrainer"

    def __init__(
        self,
        *,
        vocab_size: int = 30000,
        min_frequency: int = 0,
        show_progress: bool = True,
        progress_format: str = "indicatif",
        special_tokens: Sequence[str | AddedToken] = (),
        limit_alphabet: int | None = None,
        initial_alphabet: Sequence[str] = (),
        continuing_subword_prefix: str | None = None,
        end_of_word_suffix: str | None = None,
        max_token_length: int | None = None,
        **unknown: object,
    ) -> None:
        _checks.warn_unknown(unknown)
        self._configure(
            min_frequency=min_frequency,
            vocab_size=vocab_size,
            show_progress=show_progress,
            progress_format=progress_format,
            special_tokens=special_tokens,
            limit_alphabet=limit_alphabet,
            initial_alphabet=initial_alphabet,
            continuing_subword_prefix=continuing_subword_prefix,
            end_of_word_suffix=end_of_word_suffix,
            max_token_length=max_token_length,
        )

    def get_word_count(self) -> int:
        """The number of distinct words in the corpus that it last trained on."""
        return self._word_count


class WordPieceTrainer(_MergeTrainer):
    """Trains a WordPiece model, whose vocabulary is that of BPE with a continuing prefix."""

    _name = "WordPieceTrainer"

    def __init__(
        self,
        *,
        vocab_size: int = 30000,
        min_frequency: int = 0,
        show_progress: bool = True,
        special_tokens: Sequence[str | AddedToken] = (),
        limit_alphabet: int | None = None,
        initial_alphabet: Sequence[str] = (),
        continuing_subword_prefix: str | None = "##",
        end_of_word_suffix: str | None = None,
        **unknown: object,
    ) -> None:
        _checks.warn_unknown(unknown)
        self._options = BpeTrainer(
            vocab_size=vocab_size,
            min_frequency=min_frequency,
            show_progress=show_progress,
            special_tokens=special_tokens,
            limit_alphabet=limit_alphabet,
            initial_alphabet=initial_alphabet,
            continuing_subword_prefix=continuing_subword_prefix,
            end_of_word_suffix=end_of_word_suffix,
        )._options

    def _fields(self) -> dict[str, Any]:
        return {"bpe_trainer": super()._fields()}

    def _restore(self, fields: dict[str, Any]) -> None:
        super()._restore(fields["bpe_trainer"])


class WordLevelTrainer(Trainer):
    """Trains a WordLevel model, which keeps the commonest words."""

    _name = "WordLevelTrainer"

    min_frequency = Option[int](_checks.count)

    def __init__(
        self,
        *,
        vocab_size: int = 30000,
        min_frequency: int = 0,
        show_progress: bool = True,
        special_tokens: Sequence[str | AddedToken] = (),
        **unknown: object,
    ) -> None:
        _checks.warn_unknown(unknown)
        self._configure(
            min_frequency=min_frequency,
            vocab_size=vocab_size,
            show_progress=show_progress,
            special_tokens=special_tokens,
        )


class UnigramTrainer(Trainer):
    """Trains a Unigram model, by pruning a large set of pieces down to the most useful."""

    _name = "UnigramTrainer"

    n_sub_iterations = Option[int](_checks.count)
    shrinking_factor = Option[float](_checks.number)
    initial_alphabet = Option[list[str]](check_alphabet, list)
    unk_token = Option[str | None](_checks.optional(_checks.text))
    max_piece_length = Option[int](_checks.count)
    seed_size = Option[int](_checks.count)

    def __init__(
        self,
        *,
        vocab_size: int = 8000,
        show_progress: bool = True,
        special_tokens: Sequence[str | AddedToken] = (),
        initial_alphabet: Sequence[str] = (),
        shrinking_factor: float = 0.75,
        unk_token: str | None = None,
        max_piece_length: int = 16,
        n_sub_iterations: int = 2,
        seed_size: int = 1_000_000,
        **unknown: object,
    ) -> None:
        _checks.warn_unknown(unknown)
        self._configure(
            show_progress=show_progress,
            vocab_size=vocab_size,
            n_sub_iterations=n_sub_iterations,
            shrinking_factor=shrinking_factor,
            special_tokens=special_tokens,
            initial_alphabet=initial_alphabet,
            unk_token=unk_token,
            max_piece_length=max_piece_length,
            seed_size=seed_size,
        )


def default_trainer(model_type: str) -> Trainer:
    trainers: dict[str, type[Trainer]] = {
        "BPE": BpeTrainer,
        "WordPiece": WordPieceTrainer,
        "WordLevel": WordLevelTrainer,
        "Unigram": UnigramTrainer,
    }
    return trainers[model_type]()


def trainer_for(tokenizer: Tokenizer, given: object) -> Trainer:
    if given is None:
        return tokenizer.model.get_trainer()
    if not isinstance(given, Trainer):
        wanted = "a brisktok.trainers.Trainer"
        if type(given).__name__ == "ParityBpeTrainer":
            wanted += " (ParityBpeTrainer has a train_from_iterator of its own)"
        raise TypeError(f"trainer must be {wanted}, not {type(given)}")
    return given
