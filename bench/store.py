"""Readings on disk, so that a race can be run in parts."""

import json
import statistics

from .tables import Trial

VERSION = 1


class Store:
    """Maps each trial to its readings, one a round. A failed round is `{"error": ...}`."""

    def __init__(self, path):
        self.path = path
        saved = json.loads(path.read_bytes()) if path.exists() else {}
        entries = saved["trials"] if saved.get("version") == VERSION else []
        self.readings = {Trial(**entry["trial"]): entry["readings"] for entry in entries}
        self.machine = saved.get("machine")

    def save(self):
        trials = [{"trial": t._asdict(), "readings": r} for t, r in self.readings.items()]
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(
            json.dumps({"version": VERSION, "machine": self.machine, "trials": trials})
        )

    def good(self, trial):
        return [reading for reading in self.readings.get(trial, []) if "error" not in reading]

    def median(self, trial, figure):
        readings = self.good(trial)
        return statistics.median(map(figure, readings)) if readings else None

    def rate(self, trial, clock):
        """Work a second, or zero without a reading."""
        return self.median(trial, lambda reading: reading["amount"] / reading[clock]) or 0

    def sample(self, trial):
        return next((reading["sample"] for reading in self.good(trial)), None)
