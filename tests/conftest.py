"""Fixtures for every test folder. Plain helpers are in `tests.support`."""

import gc
import os
import signal

import pytest

from tests.support import CORPORA, TOKENIZERS, tokenizer_path

# The reference panics on many random pipelines, and a backtrace for each is slow to make.
os.environ["RUST_BACKTRACE"] = "0"
# A shell's background job starts with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker gets all the tests of a tokenizer or a file, so what they share loads once."""
    for item in items:
        name = hasattr(item, "callspec") and item.callspec.params.get("tokenizer_name")
        # Stress tests share nothing, and even out the workers' ends.
        if not item.get_closest_marker("xdist_group") and item.path.parent.name != "stress":
            item.add_marker(pytest.mark.xdist_group(name or item.path.stem))


def pytest_collection_finish():
    """Tests make millions of tuples, each few hundred of which would start the collector."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(scope="session", params=TOKENIZERS)
def tokenizer_name(request):
    """Runs a test once for each real tokenizer."""
    return request.param


@pytest.fixture(scope="session")
def tokenizer_file(tokenizer_name):
    return tokenizer_path(tokenizer_name)


@pytest.fixture(scope="session")
def reference(tokenizer_file):
    """That tokenizer in `tokenizers`. Tests share it, so they must undo their edits."""
    import tokenizers

    return tokenizers.Tokenizer.from_file(str(tokenizer_file))


@pytest.fixture(scope="session")
def ours(tokenizer_file):
    """That tokenizer in brisktok, shared in the same way."""
    import brisktok

    return brisktok.Tokenizer.from_file(str(tokenizer_file))


@pytest.fixture(params=CORPORA)
def corpus_name(request):
    """Runs a test once for each corpus."""
    return request.param
