"""Starts workers and collects their readings."""

import json
import os
import subprocess
import sys

from tests.support import ROOT, environment

from .engines import ENGINES, OURS
from .inputs import text_file, tokenizer_file
from .worker import READING, READY

# Loaded workers that may wait for their turn at once. A big tokenizer takes some peers a gigabyte.
WAITING_WORKERS = 8
SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONDONTWRITEBYTECODE": "",
    "TOKENIZERS_PARALLELISM": "true",
}


def _python(engine):
    if engine == OURS:
        return sys.executable
    return environment(ENGINES[engine].requirement, "numpy").python


class Worker:
    """A fresh process for trials of one engine and tokenizer. It loads, then waits to be told."""

    def __init__(self, trials, turn=0, place=0):
        self.trials, first = trials, trials[0]
        cpus = sorted(os.sched_getaffinity(0))
        if len(cpus) < first.cores:
            sys.exit(f"this suite needs {first.cores} cores")
        job = {
            "engine": first.engine,
            "tokenizer": str(tokenizer_file(first.tokenizer)),
            "loading_cpus": [cpus[(place + core) % len(cpus)] for core in range(first.cores)],
            "cpus": [cpus[(turn + core) % len(cpus)] for core in range(first.cores)],
            "tasks": [[each.task, str(text_file(each.text)), each.megabytes] for each in trials],
        }
        self.process = subprocess.Popen(
            [_python(first.engine), "-m", "bench.worker", json.dumps(job)],
            cwd=ROOT,
            env=os.environ | SETTINGS,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        self.output = []

    def wait_until_loaded(self):
        for line in self.process.stdout:
            if line.strip() == READY:
                return
            self.output.append(line)

    def readings(self):
        """Runs the trials, and gives a reading for each."""
        with self.process:
            self.process.stdin.close()
            self.output += self.process.stdout
        found = (line.partition(READING)[2] for line in self.output)
        readings = [json.loads(line) for line in found if line]
        error = {"error": f"exit {self.process.returncode}: {''.join(self.output[-2:])[-300:]}"}
        if 0 < len(readings) < len(self.trials) - 1:
            # One failed task mustn't count against those after it.
            return [*readings, error, *Worker(self.trials[len(readings) + 1 :]).readings()]
        return readings + [error] * (len(self.trials) - len(readings))


def measure(groups, turn=0):
    """Yields each trial with its reading. The trials in a group share a process.

    Loading takes most of a race, so workers load side by side. They are timed one at a time, while
    the others sleep, and on the same core, since a shared host's cores differ in speed.
    """
    for start in range(0, len(groups), WAITING_WORKERS):
        wave, workers = groups[start : start + WAITING_WORKERS], {}
        # Taking them by engine spreads the slow loads evenly over the cores.
        for place, at in enumerate(sorted(range(len(wave)), key=lambda at: wave[at][0].engine)):
            workers[at] = Worker(wave[at], turn, place)
        for worker in workers.values():
            worker.wait_until_loaded()
        for at, group in enumerate(wave):
            yield from zip(group, workers[at].readings(), strict=True)
