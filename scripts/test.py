"""Builds brisktok, and runs the Rust and Python tests. Given arguments, it runs pytest alone."""

import sys
import sysconfig

from _setup import PYTHON, install, run, together


def test_rust():
    # With the wheel's profile and packages, these reuse what was compiled for it.
    test = ["cargo", "test", "--quiet", "--profile=quick", "--workspace"]
    run(*test, "--doc")
    checked = ["opt-level=1", "debug-assertions=true", "overflow-checks=true"]
    run(*test, "--tests", *(f"--config=profile.quick.package.brisktok-core.{each}" for each in checked))


def test_python(*arguments):
    run(PYTHON, "-m", "pytest", *arguments)


arguments = sys.argv[1:]
is_benchmark = any(argument.startswith("bench") for argument in arguments)
groups = ["test"] if sysconfig.get_config_var("Py_GIL_DISABLED") else ["test", "polars"]
install(*groups, profile="release" if is_benchmark else "quick")
if arguments:
    test_python(*arguments)
else:
    workers = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadgroup"]
    together(test_rust, lambda: test_python("--quiet", "--durations=10", *workers))
