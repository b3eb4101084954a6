"""Installs brisktok each way that a user can, and runs the README's example on each.

Every install goes into a clean environment outside the checkout, where `tokenizers` is absent.
"""

import argparse
import os
import re
import tempfile
import venv
from pathlib import Path

from _setup import PYTHON, ROOT, WHEELS, install, python_in, run


def wheel(folder):
    return next(WHEELS.glob("*.whl"))


def git(folder):
    return f"git+{ROOT.as_uri()}"


def sdist(folder):
    run(PYTHON, "-m", "maturin", "sdist", "--out", folder)
    return next(folder.glob("*.tar.gz"))


def check(package):
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    absent = "import importlib.util\nassert not importlib.util.find_spec('tokenizers')\n"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        venv.create(folder / "venv")
        python = python_in(folder / "venv")
        pip = [PYTHON, "-m", "pip", "--python", python]
        run(*pip, "install", "--quiet", "--no-compile", package(folder), cwd=folder)
        (folder / "example.py").write_text(absent + example[1], "utf-8")
        run(python, "example.py", cwd=folder)
        run(python.with_name("brisktok"), "count", "openai-community/gpt2", "Hello", cwd=folder)
    print(f"{package.__name__}: installed and ran")


def main():
    ways = {way.__name__: way for way in (wheel, git, sdist)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=ways, default=list(ways))
    parser.add_argument("--no-build", action="store_true", help="reuse the last wheel built")
    options = parser.parse_args()
    # The builds from source then share their compiled dependencies.
    os.environ.setdefault("CARGO_TARGET_DIR", str(ROOT / "target"))
    if not options.no_build:
        install()
    for name in options.only:
        check(ways[name])


if __name__ == "__main__":
    main()
