"""Fixtures for every test folder. Plain helpers are in `tests.support`."""

import pytest

from tests.support import CORPORA, TOKENIZERS, tokenizer_path


@pytest.fixture(scope="module", params=TOKENIZERS)
def tokenizer_name(request):
    """Runs a test once for each real tokenizer."""
    return request.param


@pytest.fixture(scope="module")
def tokenizer_file(tokenizer_name):
    return tokenizer_path(tokenizer_name)


@pytest.fixture(scope="module")
def reference(tokenizer_file):
    """That tokenizer in `tokenizers`. A module's tests share it, so they must not edit it."""
    import tokenizers

    return tokenizers.Tokenizer.from_file(str(tokenizer_file))


@pytest.fixture(scope="module")
def ours(tokenizer_file):
    """That tokenizer in brisktok, shared in the same way."""
    import brisktok

    return brisktok.Tokenizer.from_file(str(tokenizer_file))


@pytest.fixture(params=CORPORA)
def corpus_name(request):
    """Runs a test once for each corpus."""
    return request.param
