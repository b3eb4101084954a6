"""Real tokenizers with the reference's ids for MNN's 500 hard strings."""

import functools

import brisktok
from tests.export.runtimes import mnn_cases
from tests.support import tokenizer_path


def texts():
    return mnn_cases()["texts"]


@functools.lru_cache(maxsize=2)
def load(name):
    return brisktok.load(tokenizer_path(name))


@functools.cache
def _reference_rows(name):
    import tokenizers

    reference = tokenizers.Tokenizer.from_file(str(tokenizer_path(name)))
    return {
        special: [row.ids for row in reference.encode_batch(texts(), add_special_tokens=special)]
        for special in (False, True)
    }


def expected(name, *, special=True):
    return _reference_rows(name)[special]


def agreement(rows, others):
    return sum(one == other for one, other in zip(rows, others, strict=True))


def ids(tokenizer, texts, **options):
    return [row.ids for row in tokenizer.encode_batch(texts, **options)]


def components(losses):
    """The first word of each loss, such as "normalizer" or "model.merges"."""
    return {loss.split(":")[0].split(" ")[0] for loss in losses}
