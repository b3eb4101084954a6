"""Random tokenizers against the reference."""

import pytest

from tests.support import seeds

from .components import SHAPES
from .oracle import decode_difference, load_both
from .pipelines import RandomTokenizer
from .shrink import assert_agree

SEEDS_IN_A_TEST = 10
# Several times what the engine gives to one job, so that it must find places to cut.
LONG_TEXT_BYTES = 100_000


def cases(blocks):
    return [(shape, block) for shape, count in blocks.items() for block in seeds(count)]


def tokenizers_in(shape, block):
    for seed in range(block * SEEDS_IN_A_TEST, (block + 1) * SEEDS_IN_A_TEST):
        yield RandomTokenizer(shape, seed)


@pytest.mark.parametrize(
    ("shape", "block"), cases({**dict.fromkeys(SHAPES, 12), "byte-level": 30, "clip": 4, None: 60})
)
def test_short_texts(shape, block):
    for made in tokenizers_in(shape, block):
        rng, spec, both = made.rng, made.spec, load_both(made.spec)
        for length in (0, 1, 1, 2, 3, 3, 5, 8, 12, 20, 60):
            assert_agree(*both, made.text(length), spec=spec, add_special_tokens=rng.random() < 0.7)
        assert_agree(*both, made.text(6), made.text(6), spec=spec)
        assert_agree(*both, made.text(3), made.text(1), spec=spec, add_special_tokens=False)
        assert_agree(*both, [made.text(rng.randint(0, 3)) for _ in range(4)], spec=spec)
        ids = rng.choices(range(both[1].get_vocab_size() + 2), k=12)
        assert decode_difference(*both, ids) is None

        for tokenizer in both:
            tokenizer.encode_special_tokens = True
        assert_agree(*both, made.text(8))


@pytest.mark.parametrize(
    ("shape", "seed"), cases({**dict.fromkeys(SHAPES, 8), "byte-level": 16, "clip": 2, None: 16})
)
def test_long_texts(shape, seed):
    made = RandomTokenizer(shape, f"long {seed}")
    if truncation := made.spec["truncation"]:
        # The reference copies the whole text for every window.
        truncation["max_length"] *= 300
    text = ""
    while len(text.encode()) < LONG_TEXT_BYTES:
        text += made.text(1000)
    assert_agree(*load_both(made.spec), text, spec=made.spec)
