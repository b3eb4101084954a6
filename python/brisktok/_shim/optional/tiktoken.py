"""`brisktok run --tiktoken` puts this folder on PYTHONPATH, so `import tiktoken` finds it."""

import os
import sys

import brisktok

# An import gives whichever module is in `sys.modules` once this file has run.
del sys.modules[__name__]
search_path = sys.path[:]
sys.path[:] = [folder for folder in search_path if folder != os.path.dirname(__file__)]
try:
    brisktok.install("tiktoken")
finally:
    sys.path[:] = search_path  # which spawned processes inherit
