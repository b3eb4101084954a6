"""Builds brisktok, and runs the Rust and Python tests. Given arguments, it runs pytest alone."""

import sys

from _setup import PYTHON, install, run, together


def test_rust():
    test = ["cargo", "test", "--quiet", "--package", "brisktok"]
    run(*test, "--lib")
    # These need the library compiled once more, and are too small to repay optimizing it.
    run(*test, "--doc", "--config", "profile.dev.package.brisktok.opt-level=0")


def test_python(*arguments):
    install("test")
    run(PYTHON, "-m", "pytest", *arguments)


if sys.argv[1:]:
    test_python(*sys.argv[1:])
else:
    workers = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadgroup"]
    together(test_rust, lambda: test_python("--quiet", "--durations=10", *workers))
