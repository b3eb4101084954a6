"""Runs the trials: screens the peers, then interleaves the engines round by round."""

import collections
import json
import os
import subprocess
import sys
import time

from tests.support import ROOT, environment

from .engines import ENGINES, OURS, PEERS, REFERENCE
from .inputs import text_file, tokenizer_file
from .tables import BEST_PEER

SCREENING_MEGABYTES = 1.5
# A slice understates an engine whose cache warms slowly, so the first margin is wide.
SCREENING_MARGIN, ROUND_MARGIN = 1.6, 1.15
TIMEOUT_SECONDS = 120


def _python(engine):
    if engine == OURS:
        return sys.executable
    return environment(ENGINES[engine].requirement, "numpy").python


def measure(trials):
    """Runs trials of one engine and tokenizer in one fresh process. Returns a reading for each."""
    first, cpus = trials[0], sorted(os.sched_getaffinity(0))
    if len(cpus) < first.cores:
        return [{"error": f"needs {first.cores} cores"}] * len(trials)
    job = {
        "engine": first.engine,
        "tokenizer": str(tokenizer_file(first.tokenizer)),
        "cpus": cpus[-first.cores :],
        "tasks": [[trial.task, str(text_file(trial.text)), trial.megabytes] for trial in trials],
    }
    command = [_python(first.engine), "-m", "bench.worker", json.dumps(job)]
    env = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "true"}
    try:
        done = subprocess.run(
            command, cwd=ROOT, env=env, capture_output=True, timeout=TIMEOUT_SECONDS
        )
        output, error = done.stdout, done.stderr.decode(errors="replace").strip()[-300:]
    except subprocess.TimeoutExpired as expired:
        output, error = expired.stdout or b"", f"no answer in {TIMEOUT_SECONDS} s"
    lines = (line.partition(b"reading:")[2] for line in output.splitlines())
    readings = [json.loads(line) for line in lines if line]
    if 0 < len(readings) < len(trials) - 1:
        # One failed task mustn't count against those after it.
        return [*readings, {"error": error}, *measure(trials[len(readings) + 1 :])]
    return readings + [{"error": error}] * (len(trials) - len(readings))


def screening_trial(trial, engine):
    return trial._replace(engine=engine, megabytes=SCREENING_MEGABYTES)


def _grouped(trials, key):
    groups = collections.defaultdict(list)
    for trial in dict.fromkeys(trials):
        groups[key(trial)].append(trial)
    return groups


class Race:
    def __init__(self, results, screening, engines, rounds, clock):
        self.results, self.screening = results, screening
        self.engines, self.rounds, self.clock = engines, rounds, clock
        self.started = time.monotonic()

    def run(self, trials):
        self.screen(trials)
        cells = _grouped(trials, lambda trial: (trial.tokenizer, trial.text))
        for number, (cell, contenders) in enumerate(cells.items(), 1):
            self._progress(f"cell {number} of {len(cells)}: {' on '.join(cell)}")
            self._run_cell(contenders)
            self.results.save()

    def screen(self, trials):
        """Times every peer on a slice of each contested trial, unless that was done before."""
        wanted = [
            screening_trial(trial, engine)
            for trial in trials
            for engine in PEERS
            if trial.engine == BEST_PEER and engine in self.engines
        ]
        missing = [trial for trial in wanted if trial not in self.screening.readings]
        # Trials share a process to save loading, but small calls would meet text already seen.
        groups = _grouped(missing, lambda t: (t.tokenizer, t.engine, t.task == "calls"))
        for (tokenizer, engine, _), group in groups.items():
            self._progress(f"screening {engine} with {tokenizer}")
            group.sort(key=lambda trial: trial.task != "first_call")
            for trial, reading in zip(group, measure(group), strict=True):
                self.screening.readings[trial] = [reading]
            self.screening.save()

    def _finalists(self, trial):
        """The fastest peer, exact or not, and the next if it comes close."""
        # Processor time, so that a screening done on a busy machine still picks well.
        rates = {
            trial._replace(engine=engine): self.screening.rate(
                screening_trial(trial, engine), "cpu"
            )
            for engine in PEERS
            if engine in self.engines
        }
        return _leaders(rates, SCREENING_MARGIN)[:2]

    def _run_cell(self, trials):
        named = [trial for trial in trials if trial.engine in self.engines]
        contests = [self._finalists(trial) for trial in trials if trial.engine == BEST_PEER]
        for trial in named + sum(contests, []):
            self.results.readings[trial] = []
        for round_ in range(self.rounds):
            order = list(dict.fromkeys(named + sum(contests, [])))
            for trial in order[:: -1 if round_ % 2 else 1]:
                self.results.readings[trial] += measure([trial])
            # The reference is only there for scale.
            named = [trial for trial in named if trial.engine != REFERENCE]
            contests = [
                _leaders({t: self.results.rate(t, self.clock) for t in finalists}, ROUND_MARGIN)
                for finalists in contests
            ]

    def _progress(self, message):
        print(f"[{time.monotonic() - self.started:4.0f} s] {message}", file=sys.stderr, flush=True)


def _leaders(rates, margin):
    """The trials within `margin` of the fastest, fastest first."""
    ranked = sorted(filter(rates.get, rates), key=rates.get, reverse=True)
    return [trial for trial in ranked if rates[trial] * margin >= rates[ranked[0]]]
