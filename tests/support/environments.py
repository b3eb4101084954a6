"""Other tools at pinned versions, each installed on first use and kept in the cache folder."""

import dataclasses
import hashlib
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from .data import CACHE, Unavailable, unavailable


@dataclasses.dataclass(frozen=True)
class Environment:
    """A virtual environment to run subprocesses in."""

    root: Path

    @property
    def python(self):
        return self.root / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    def run(self, *arguments, stdin=None, with_brisktok=False, timeout=300, env=None):
        """Runs its Python and returns what that printed. `with_brisktok` lends it our build."""
        env = {**os.environ, "PYTHONUTF8": "1", "PYTHONDONTWRITEBYTECODE": "", **(env or {})}
        if with_brisktok:
            env["PYTHONPATH"] = os.pathsep.join(filter(None, [_lend(), env.get("PYTHONPATH")]))
        done = subprocess.run(
            [self.python, *map(str, arguments)],
            input=stdin,
            env=env,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
        assert done.returncode == 0, f"exit {done.returncode}:\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def call(self, code, request=None, **options):
        """Runs `code`, which reads `request` and sets `result`. Both travel as JSON."""
        script = (
            "import json, sys\nrequest = json.load(sys.stdin)\n"
            f"exec({code!r})\nprint('\\nresult:' + json.dumps(result))"
        )
        printed = self.run("-c", script, stdin=json.dumps(request), **options)
        return json.loads(printed.rpartition("\nresult:")[2].partition("\n")[0])


def _digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def _lend():
    """A folder that holds the brisktok under test and none of the packages installed beside it."""
    package = Path(importlib.util.find_spec("brisktok").origin).parent
    folder = CACHE / "lent" / _digest(str(package))
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "brisktok").is_symlink():
            (folder / "brisktok").symlink_to(package, target_is_directory=True)
    return str(folder)


def _installed(pins, commands):
    """The folder for `pins`, filled by running `commands(folder)` unless that was done before."""
    label = re.sub(r"[^\w.]+", "-", pins[0])[:40]
    folder = CACHE / "environments" / f"{label}-{_digest(repr([pins, sys.version]))}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            for command in commands(folder):
                done = subprocess.run(command, capture_output=True, text=True)
                if done.returncode:
                    raise unavailable(f"couldn't install {' '.join(pins)}: {done.stderr[-500:]}")
            (folder / "complete").touch()
    return folder


def environment(*requirements, dependencies=True):
    """An environment with pinned packages, such as `environment("tokenizers==0.15.0")`."""

    def commands(folder):
        from uv import find_uv_bin

        uv = [find_uv_bin(), "--quiet"]
        # An old release has no wheel for a new Python, and would compile for minutes.
        install = [
            "pip",
            "install",
            "--only-binary=tokenizers",
            "--python",
            Environment(folder).python,
        ]
        return [
            [*uv, "venv", "--no-project", "--python", sys.executable, folder],
            [*uv, *install, *([] if dependencies else ["--no-deps"]), *requirements],
        ]

    pins = requirements if dependencies else (*requirements, "--no-deps")
    return Environment(_installed(pins, commands))


def conda_program(program, *packages):
    """A program from conda-forge, as in `conda_program("llama-tokenize", "llama.cpp=9222")`."""

    def commands(folder):
        if not (micromamba := shutil.which("micromamba")):
            raise Unavailable(f"{program} comes from conda-forge, which needs micromamba")
        return [[micromamba, "create", "-qy", "-p", folder, "-c", "conda-forge", *packages]]

    return _installed(packages, commands) / "bin" / program
