"""Shows the progress of training on standard error."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

# Takes a stage's name, the work done, and the work in all or zero if that isn't known.
Report = Callable[[str, int, int], None]


@contextmanager
def reporting(show_progress: bool, style: str = "indicatif") -> Iterator[Report | None]:
    """Bars are drawn on a terminal only. JSON lines are written wherever they were asked for."""
    if style == "json":
        yield _write_json
    elif style == "indicatif" and show_progress and sys.stderr and sys.stderr.isatty():
        with ExitStack() as open_bar:
            yield _Bars(open_bar).draw
    else:
        yield None


def _write_json(stage: str, done: int, total: int) -> None:
    line = json.dumps({"stage": stage, "current": done, "total": total}, separators=(",", ":"))
    print(line, file=sys.stderr, flush=True)


class _Bars:
    """One bar for each stage."""

    def __init__(self, open_bar: ExitStack) -> None:
        self._open_bar = open_bar
        self._stage = ""
        self._bar: Any = None

    def draw(self, stage: str, done: int, total: int) -> None:
        if stage != self._stage or done < self._bar.pos:
            import click

            self._open_bar.close()
            unsized = iter(int, 1)  # click takes a bar of unknown length only as an iterable
            bar = click.progressbar(unsized, label=f"{stage:<24}", show_pos=True, file=sys.stderr)
            self._stage = stage
            self._bar = self._open_bar.enter_context(bar)
        self._bar.length = total or None
        self._bar.finished = False
        self._bar.update(done - self._bar.pos)
