"""`brisktok run` puts this folder on PYTHONPATH, so that `import tokenizers` finds this file."""

import sys

import brisktok

# An import gives whichever module is in `sys.modules` once this file has run.
del sys.modules[__name__]
brisktok.install()
