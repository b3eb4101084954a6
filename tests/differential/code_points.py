"""Sets of code points, and texts that show how each one is classed."""

import functools
import itertools
import json

import tokenizers

from tests.support import seeds

from .components import split
from .pipelines import spec_of

_CATEGORIES = "Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No P S Z Cc Cf Co Cn"


@functools.cache
def every_code_point():
    return "".join(map(chr, itertools.chain(range(0xD800), range(0xE000, 0x110000))))


def blocks(size):
    text = every_code_point()
    return [text[at : at + size] for at in range(0, len(text), size)]


@functools.cache
def edges():
    """Latin-1, both ends of every run of one general category, and a sample of the rest."""
    pattern = "|".join(rf"\p{{{category}}}+" for category in _CATEGORIES.split())
    splitter = tokenizers.Tokenizer.from_str(json.dumps(spec_of([], [split(pattern)])))
    runs = (run for run, _ in splitter.pre_tokenizer.pre_tokenize_str(every_code_point()))
    sample = every_code_point()[:: max(1, 1000 // len(seeds(1)))]
    return sorted({*every_code_point()[:256], *sample, *"".join(run[0] + run[-1] for run in runs)})


def in_context(characters):
    """Puts each one beside letters of both cases, a digit, punctuation, a space and itself."""
    texts = [f"a{c}A{c}b1{c}2.{c}! {c}{c} \n" for c in characters]
    return ["".join(texts[at : at + 500]) for at in range(0, len(texts), 500)]
