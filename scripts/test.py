"""Builds brisktok, then runs the Rust and Python tests. Given arguments, it runs pytest alone."""

import sys

from _setup import PYTHON, install, run

install("test")
if arguments := sys.argv[1:]:
    run(PYTHON, "-m", "pytest", *arguments)
else:
    run("cargo", "test", "--quiet", "--package", "brisktok")
    workers = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadgroup"]
    run(PYTHON, "-m", "pytest", "--quiet", "--durations=10", *workers)
