"""Finding and running the tools of other languages."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import ROOT
from tests.support.data import unavailable

EXAMPLES = ROOT / "rust/brisktok/examples"
# They save CPU time in a JVM that runs for seconds.
SHORT_LIVED_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def program(name):
    if not (path := shutil.which(name)):
        raise unavailable(f"{name} isn't on PATH")
    return path


def run(name, *arguments, stdin=b"", cwd=EXAMPLES, env=None):
    """What a program prints. It must succeed."""
    command = [program(name), *map(str, arguments)]
    env = {**os.environ, "JAVA_TOOL_OPTIONS": SHORT_LIVED_JVM, **(env or {})}
    done = subprocess.run(command, input=stdin, cwd=cwd, env=env, capture_output=True, timeout=1200)
    said = (done.stdout[-2000:] + done.stderr[-6000:]).decode(errors="replace")
    assert done.returncode == 0, f"exit {done.returncode}:\n{said}"
    return done.stdout.decode()


@functools.cache
def libraries():
    """Cargo's folder of libraries, beside that of examples. scripts/test.py has built both."""
    if folder := os.environ.get("BRISKTOK_LIBRARIES"):
        return Path(folder)
    packages = ["--package=brisktok", "--package=brisktok-capi", "--package=brisktok-jni"]
    run("cargo", "build", "--target-dir=target", "--lib", "--example=encode", *packages, cwd=ROOT)
    return ROOT / "target/debug/deps"


def build(language, folder):
    run(sys.executable, ROOT / "scripts/native.py", language, folder, "--libraries", libraries())
    return folder
