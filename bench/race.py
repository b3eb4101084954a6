"""Runs the trials: screens the peers, then interleaves the engines round by round."""

import collections
import itertools
import sys
import time

from .engines import PEERS, REFERENCE
from .processes import measure
from .tables import BEST_PEER

SCREENING_MEGABYTES = 1.5
# A slice understates an engine whose cache warms slowly, and one or two readings may be unlucky. So
# the margin is wide until there are three rounds to go by.
WIDE_MARGIN, NARROW_MARGIN = 1.6, 1.15
FINALISTS = 3


def screening_trial(trial, engine):
    return trial._replace(engine=engine, megabytes=SCREENING_MEGABYTES, suite="")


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
        for tokenizer, its_trials in _grouped(trials, lambda trial: trial.tokenizer).items():
            self._run_rounds(tokenizer, its_trials)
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
        missing.sort(key=lambda trial: trial.task != "first_call")
        for tokenizer, its_trials in _grouped(missing, lambda trial: trial.tokenizer).items():
            self._progress(f"{tokenizer}: screening")
            # Trials share a process to save loading, but small calls would meet text already seen.
            groups = _grouped(
                its_trials, lambda trial: (trial.engine, "calls" in trial.task and trial.task)
            )
            for trial, reading in measure(list(groups.values())):
                self.screening.readings[trial] = [reading]
            self.screening.save()

    def _finalists(self, trial):
        """The fastest peer, exact or not, and the next ones if they come close."""
        # Processor time, so that a screening done on a busy machine still picks well.
        rates = {
            trial._replace(engine=engine): self.screening.rate(
                screening_trial(trial, engine), "cpu"
            )
            for engine in PEERS
            if engine in self.engines
        }
        return _leaders(rates, WIDE_MARGIN)[:FINALISTS]

    def _run_rounds(self, tokenizer, trials):
        named = [trial for trial in trials if trial.engine in self.engines]
        contests = [self._finalists(trial) for trial in trials if trial.engine == BEST_PEER]
        for trial in itertools.chain(named, *contests):
            self.results.readings[trial] = []
        for round_ in range(self.rounds):
            self._progress(f"{tokenizer}: round {round_ + 1}")
            entrants = dict.fromkeys(itertools.chain(named, *contests))
            # Those that will be compared run back to back, and swap places each round.
            order = sorted(entrants, key=lambda trial: (trial.text, trial.task))
            groups = [[trial] for trial in order[:: -1 if round_ % 2 else 1]]
            for trial, reading in measure(groups, round_):
                self.results.readings[trial].append(reading)
            # Outside a contest, the reference is only there for scale.
            named = [trial for trial in named if trial.engine != REFERENCE]
            margin = WIDE_MARGIN if round_ < 2 else NARROW_MARGIN
            contests = [
                _leaders({t: self.results.rate(t, self.clock) for t in finalists}, margin)
                for finalists in contests
            ]

    def _progress(self, message):
        print(f"[{time.monotonic() - self.started:4.0f} s] {message}", file=sys.stderr, flush=True)


def _leaders(rates, margin):
    """The trials within `margin` of the fastest, fastest first."""
    ranked = sorted(filter(rates.get, rates), key=rates.get, reverse=True)
    return [trial for trial in ranked if rates[trial] * margin >= rates[ranked[0]]]
