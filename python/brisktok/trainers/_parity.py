"""The trainer that takes one corpus for each language."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .. import _checks, _native
from .._component import EDITING, view
from .._native import AddedToken
from ._options import HasMergeOptions, Option
from ._progress import reporting
from ._trainers import Corpus

if TYPE_CHECKING:
    from .._tokenizer import Tokenizer


def _check_ratio(name: str, value: Any) -> list[float] | None:
    return None if value is None else [_checks.number(f"each {name}", each) for each in value]


class ParityBpeTrainer(HasMergeOptions):
    """Trains a BPE model that gives each merge to the language that is served worst so far."""

    num_merges = Option[int](_checks.count)
    variant = Option[str](_checks.one_of("base", "window"))
    ratio = Option[list[float] | None](_check_ratio, copy.copy)
    global_merges = Option[int](_checks.count)
    window_size = Option[int](_checks.count)
    alpha = Option[float](_checks.number)
    total_symbols = Option[bool](_checks.flag)

    def __init__(
        self,
        num_merges: int = 32000,
        variant: str = "base",
        min_frequency: int = 0,
        ratio: Sequence[float] | None = None,
        global_merges: int = 0,
        window_size: int = 100,
        alpha: float = 2.0,
        total_symbols: bool = False,
        special_tokens: Sequence[str | AddedToken] | None = None,
        show_progress: bool = True,
        limit_alphabet: int | None = None,
        initial_alphabet: Sequence[str] | None = None,
        continuing_subword_prefix: str | None = None,
        end_of_word_suffix: str | None = None,
        max_token_length: int | None = None,
    ) -> None:
        self._configure(
            num_merges=num_merges,
            variant=variant,
            min_frequency=min_frequency,
            global_merges=global_merges,
            window_size=window_size,
            alpha=alpha,
            total_symbols=total_symbols,
            show_progress=show_progress,
            ratio=ratio,
            special_tokens=special_tokens or (),
            limit_alphabet=limit_alphabet,
            initial_alphabet=initial_alphabet or (),
            continuing_subword_prefix=continuing_subword_prefix,
            end_of_word_suffix=end_of_word_suffix,
            max_token_length=max_token_length,
        )

    def train_from_iterator(
        self,
        tokenizer: Tokenizer,
        train_iterators: Sequence[Corpus],
        dev_iterators: Sequence[Corpus] | None = None,
        ratio: Sequence[float] | None = None,
    ) -> None:
        """Gives `tokenizer` a new BPE model. The lists have one entry for each language.

        The language served worst is the one whose text in `dev_iterators` has the most tokens.
        Without those, it is the one whose compression is lowest for its `ratio`. With neither, it
        is the one whose training text has the most tokens.
        """
        corpora = _checks.items("train_iterators", train_iterators)
        held_out = _checks.optional(_checks.items)("dev_iterators", dev_iterators)
        if not corpora:
            raise ValueError("train_iterators must not be empty; give one for each language")
        settings = self._settings()
        if held_out is not None:
            if len(held_out) != len(corpora):
                raise ValueError(
                    f"dev_iterators length ({len(held_out)}) must match train_iterators length "
                    f"({len(corpora)}); give one of each for each language"
                )
            settings["ratio"] = None
        elif ratio is not None:
            settings["ratio"] = _check_ratio("ratio", ratio)
        with reporting(self.show_progress) as report:
            model = _native.train_parity_model(tokenizer, settings, corpora, held_out or [], report)
        with EDITING:
            _native.adopt_model(tokenizer, model, settings)
            tokenizer.model = view("model", model)

    def __getstate__(self) -> dict[str, Any]:
        return copy.deepcopy(self._options)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._options = copy.deepcopy(state)

    def __repr__(self) -> str:
        return (
            f'ParityBpeTrainer(num_merges={self.num_merges}, variant="{self.variant}", '
            f"min_frequency={self.min_frequency}, global_merges={self.global_merges}, "
            f"window_size={self.window_size}, alpha={str(self.alpha).removesuffix('.0')}, "
            f"total_symbols={str(self.total_symbols).lower()})"
        )
