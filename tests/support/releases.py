"""Python 3.10 gets an older transformers, which brisktok runs on but doesn't follow in detail."""

import sys

import pytest

needs_new_transformers = pytest.mark.skipif(
    sys.version_info < (3, 11), reason="this is for transformers 5.27, which needs Python 3.11"
)
