"""Builds brisktok, and runs the Rust and Python tests. Given arguments, it runs pytest alone."""

import os
import sys
import sysconfig

from _setup import PYTHON, ROOT, install, run, together


def test_rust():
    # The wheel's profile reuses its dependencies. Only our own crates are built again, checked.
    crates = [each.parent.name for each in ROOT.glob("rust/*/Cargo.toml")]
    ours = ["brisktok", *(f"brisktok-{name}" for name in set(crates) - {"brisktok", "fuzz"})]
    checked = ["opt-level=1", "debug-assertions=true", "overflow-checks=true"]
    config = [f"--config=profile.quick.package.{name}.{each}" for name in ours for each in checked]
    run("cargo", "test", "--quiet", "--profile=quick", "--workspace", *sorted(config))
    # That has built the C and Java libraries too.
    os.environ["BRISKTOK_LIBRARIES"] = str(ROOT / "target/quick/deps")
    test_python("--quiet", "tests/native")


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
    others = ["--quiet", "--durations=10", "--ignore=tests/native", *workers]
    together(test_rust, lambda: test_python(*others))
