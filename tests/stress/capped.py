"""Runs a test in a process of its own, so that a hang, an abort or runaway memory only fails it."""

import ctypes
import functools
import importlib
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support import ROOT, Unavailable

_SKIPPED = 77
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "true",
    # Free-threaded Python otherwise reserves a gigabyte at the start, which counts toward the cap.
    "MIMALLOC_ARENA_RESERVE": "32MiB",
    # It also holds freed memory for a while, which would pass for growth.
    "MIMALLOC_PURGE_DELAY": "0",
}


def capped(seconds=60, megabytes=2000):
    """The test's arguments must be JSON values or paths, and paths arrive as strings."""

    def decorate(test):
        @functools.wraps(test)
        def run_in_child(**arguments):
            __tracebackhide__ = True
            if sys.platform != "linux":
                pytest.skip("memory is capped and read through Linux's interfaces")
            job = json.dumps([test.__module__, test.__name__, arguments, megabytes], default=str)
            child = subprocess.Popen(
                [sys.executable, "-X", "faulthandler", "-m", __name__, job],
                cwd=ROOT,
                env={**os.environ, **_ENVIRONMENT},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                start_new_session=True,
            )
            try:
                output = child.communicate(timeout=seconds)[0]
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGABRT)  # Its workers too. Each prints its stack.
                output = f"not done in {seconds} s\n{child.communicate()[0]}"
            if child.returncode == _SKIPPED:
                pytest.skip(output)
            if child.returncode:
                pytest.fail(f"exit {child.returncode}: {output[-4000:]}", pytrace=False)
            print(output)

        return run_in_child

    return decorate


def resident_bytes(field="VmRSS"):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def bytes_in_use():
    """Resident bytes, less the freed memory that glibc holds, which varies with threads' timing."""
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
    return resident_bytes()


def cost(call, *arguments, **options):
    """A call's result, its processor seconds, and how far it raised the memory in use."""
    before = bytes_in_use()
    Path("/proc/self/clear_refs").write_text("5")  # Resets this process's high-water mark.
    start = time.process_time()
    result = call(*arguments, **options)
    return result, time.process_time() - start, resident_bytes("VmHWM") - before


def _main(module, name, arguments, megabytes):
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        getattr(importlib.import_module(module), name).__wrapped__(**arguments)
    except Unavailable as reason:
        print(reason)
        sys.exit(_SKIPPED)


if __name__ == "__main__":
    _main(*json.loads(sys.argv[1]))
