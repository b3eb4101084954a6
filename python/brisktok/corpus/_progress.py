"""How far a job has got."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Progress:
    """Bytes of input, as they are stored."""

    total: int
    done: int = 0
    #: The part of `done` that an earlier run did.
    resumed: int = 0


class Cancelled(Exception):
    """Ends a unit of work because the job is over."""


class Tracker:
    """Adds up the progress of units that run side by side, and tells them when to stop."""

    def __init__(self, total: int, report: Callable[[Progress], object] | None = None) -> None:
        self.progress = Progress(total)
        self.cancelled = False
        self._report = report
        self._lock = threading.Lock()

    def advance(self, done: int, resumed: int = 0) -> None:
        if self.cancelled:
            raise Cancelled
        with self._lock:
            old = self.progress
            self.progress = replace(old, done=old.done + done, resumed=old.resumed + resumed)
            if self._report:
                self._report(self.progress)
