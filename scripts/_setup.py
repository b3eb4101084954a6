"""Builds brisktok and installs it into `.venv`. It needs nothing but Python and Rust."""

import os
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
WHEELS = VENV / "wheels"


def python_in(environment):
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


PYTHON = python_in(VENV)

if not shutil.which("cargo"):
    sys.exit("brisktok is built with Rust, and cargo isn't on PATH. See https://rustup.rs.")


def run(*command, cwd=ROOT):
    """Runs a command with `.venv` active, and ends the script if it fails."""
    print("+", *command, file=sys.stderr, flush=True)
    path = f"{PYTHON.parent}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "VIRTUAL_ENV": str(VENV)}
    # Tests and benchmarks start many short processes, and each would compile its imports anew.
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    if code := subprocess.run(command, cwd=cwd, env=env).returncode:
        sys.exit(code)


def together(*jobs):
    """Calls functions side by side, so that no core idles. Any one's failure ends the script."""
    with ThreadPoolExecutor(len(jobs)) as pool:
        for started in [pool.submit(job) for job in jobs]:
            started.result()


def install(*groups, profile="release"):
    """Installs a build of this checkout, and dependency groups from pyproject.toml."""
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    run(PYTHON, "-m", "pip", "install", "--quiet", "maturin>=1.9.4,<2", "uv")
    shutil.rmtree(WHEELS, ignore_errors=True)
    build = [PYTHON, "-m", "maturin", "build", f"--profile={profile}", "--interpreter", PYTHON]
    add = [PYTHON, "-m", "uv", "pip", "install", "--quiet"]
    wanted = ["--requirement=pyproject.toml", *(f"--group={group}" for group in groups)]
    together(lambda: run(*build, "--out", WHEELS), lambda: run(*add, *wanted))
    run(*add, "--reinstall-package=brisktok", *WHEELS.glob("*.whl"))
