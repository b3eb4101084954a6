"""The type of a path argument."""

import os

StrPath = str | os.PathLike[str]
