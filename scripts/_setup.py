"""Builds brisktok and installs it into `.venv`. It needs nothing but Python and Rust."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
WHEELS = VENV / "wheels"


def python_in(environment):
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


PYTHON = python_in(VENV)


def run(*command, cwd=ROOT):
    """Runs a command with `.venv` active, and ends the script if it fails."""
    print("+", *command, file=sys.stderr, flush=True)
    path = f"{PYTHON.parent}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "VIRTUAL_ENV": str(VENV)}
    if code := subprocess.run(command, cwd=cwd, env=env).returncode:
        sys.exit(code)


def install(*groups):
    """Installs a release build of this checkout, and dependency groups from pyproject.toml."""
    if not shutil.which("cargo"):
        sys.exit("brisktok is built with Rust, and cargo isn't on PATH. See https://rustup.rs.")
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    run(PYTHON, "-m", "pip", "install", "--quiet", "maturin>=1.9.4,<2", "uv")
    shutil.rmtree(WHEELS, ignore_errors=True)
    run(PYTHON, "-m", "maturin", "build", "--release", "--interpreter", PYTHON, "--out", WHEELS)
    wanted = [*WHEELS.glob("*.whl"), *(f"--group={group}" for group in groups)]
    # Compiled up front, as tests and benchmarks start many short processes.
    options = ["--quiet", "--compile-bytecode", "--reinstall-package=brisktok"]
    run(PYTHON, "-m", "uv", "pip", "install", *options, *wanted)
