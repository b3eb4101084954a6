"""Builds brisktok, then runs examples/encode_corpus.py with the same arguments."""

import sys

from _setup import PYTHON, ROOT, install, run

install()
run(PYTHON, ROOT / "examples" / "encode_corpus.py", *sys.argv[1:], cwd=None)
