"""Builds brisktok, then races it against other tokenizers. `--help` lists the options."""

import os
import sys

from _setup import PYTHON, ROOT, install, run

install("bench")
# The working directory stays the user's, since arguments may be relative paths.
os.environ["PYTHONPATH"] = str(ROOT)
run(PYTHON, "-m", "bench", *sys.argv[1:], cwd=None)
