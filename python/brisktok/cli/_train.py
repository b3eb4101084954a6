"""`brisktok train`."""

import os
from collections.abc import Callable
from typing import Any

import click

from .. import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from .._printing import inert
from ._jobs import input_format_option, plain_warnings
from ._passages import read_batches
from ._text import write_line

_Recipe = tuple[Tokenizer, trainers.Trainer]


def _bpe(special: list[str], **options: Any) -> _Recipe:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer, trainers.BpeTrainer(
        special_tokens=special or ["<|endoftext|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        **options,
    )


def _unigram(special: list[str], **options: Any) -> _Recipe:
    if options.pop("min_frequency"):
        raise click.UsageError("--min-frequency doesn't apply to unigram")
    tokenizer = Tokenizer(models.Unigram())
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.decoder = decoders.Metaspace()
    special = special or ["<s>", "</s>"]
    return tokenizer, trainers.UnigramTrainer(special_tokens=special, unk_token="<unk>", **options)


def _wordpiece(special: list[str], **options: Any) -> _Recipe:
    tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.decoder = decoders.WordPiece()
    special = list(dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *special]))
    return tokenizer, trainers.WordPieceTrainer(special_tokens=special, **options)


def _wordlevel(special: list[str], **options: Any) -> _Recipe:
    tokenizer = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    special = list(dict.fromkeys(["[UNK]", *special]))
    return tokenizer, trainers.WordLevelTrainer(special_tokens=special, **options)


_RECIPES: dict[str, Callable[..., _Recipe]] = {
    "bpe": _bpe,
    "unigram": _unigram,
    "wordpiece": _wordpiece,
    "wordlevel": _wordlevel,
}


@click.command()
@click.argument("inputs", nargs=-1, required=True)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False),
    default="tokenizer.json",
    show_default=True,
    help="The tokenizer.json to write.",
)
@click.option("--overwrite", is_flag=True, help="Replace the output if it exists.")
@click.option(
    "--model",
    type=click.Choice(list(_RECIPES), case_sensitive=False),
    default="bpe",
    show_default=True,
    help="bpe is byte-level, so it has no unknown token.",
)
@click.option("--vocab-size", type=click.IntRange(1), default=32_000, show_default=True)
@click.option(
    "--min-frequency", type=click.IntRange(0), default=0, help="Skip rarer merges or words."
)
@click.option("--special-token", "special", multiple=True, metavar="TEXT", help="May be repeated.")
@click.option("--field", default="text", show_default=True, help="The field that holds the text.")
@input_format_option
@plain_warnings()
def train(
    inputs: tuple[str, ...],
    output: str,
    overwrite: bool,
    model: str,
    vocab_size: int,
    min_frequency: int,
    special: tuple[str, ...],
    field: str,
    input_format: str | None,
) -> None:
    """Train a tokenizer on INPUTS: text files, or any input of `brisktok corpus`."""
    if os.path.exists(output) and not overwrite:
        raise ValueError(f"{output} exists; pass --overwrite, or name another file with --output")
    if not os.path.isdir(folder := os.path.dirname(output) or "."):
        raise ValueError(f"there is no folder {folder}; make it first")
    recipe = _RECIPES[model]
    tokenizer, trainer = recipe(list(special), vocab_size=vocab_size, min_frequency=min_frequency)
    batches = read_batches(inputs, field, input_format)
    tokenizer.train_from_iterator(([each.text for each in batch] for batch in batches), trainer)
    if not trainer._word_count:
        raise ValueError("the inputs hold no text to learn from")
    tokenizer.save(output)
    write_line(f"wrote: {inert(output)}, with {tokenizer.get_vocab_size():,} tokens")
