"""What the tests and benchmarks share: data, hard text, comparisons and side environments."""

from .compare import assert_same, assert_same_encoding, encoding_difference
from .data import (
    CASES,
    CORPORA,
    HUB_TOKENIZERS,
    LOCAL_TOKENIZERS,
    ROOT,
    TOKENIZERS,
    Unavailable,
    available,
    corpus,
    corpus_sample,
    data_file,
    data_folder,
    hub_file,
    hub_folder,
    text_cases,
    tokenizer_path,
)
from .environments import Environment, conda_program, environment
from .texts import hard_text, hard_texts, seeds

__all__ = [
    "CASES",
    "CORPORA",
    "HUB_TOKENIZERS",
    "LOCAL_TOKENIZERS",
    "ROOT",
    "TOKENIZERS",
    "Environment",
    "Unavailable",
    "assert_same",
    "assert_same_encoding",
    "available",
    "conda_program",
    "corpus",
    "corpus_sample",
    "data_file",
    "data_folder",
    "encoding_difference",
    "environment",
    "hard_text",
    "hard_texts",
    "hub_file",
    "hub_folder",
    "seeds",
    "text_cases",
    "tokenizer_path",
]
