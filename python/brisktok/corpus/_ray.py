"""Running units as tasks on a Ray cluster. Ray does the scheduling and the retries."""

import pickle
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from .. import _native
from ._batches import new_encoder
from ._folder import UNFINISHED, Folder
from ._plan import Unit
from ._progress import Tracker
from ._receipts import Receipt
from ._settings import CorpusError, Settings, require
from ._unit import run_unit

RETRIES = 10

_HOW_TO_START = (
    "start one with `ray start --head`, or leave out --ray, as one machine uses all of its cores "
    "without it"
)


@contextmanager
def connected(address: bool | str) -> Iterator[None]:
    """Joins the cluster at an address, or for True the one that Ray finds. It never starts one."""
    if address == "local":
        raise CorpusError(f"--ray joins a running cluster: {_HOW_TO_START}")
    ray = require("ray", "ray") if address else None
    if ray is None or ray.is_initialized():
        yield
        return
    try:
        ray.init("auto" if address is True else address, logging_level="error")
    except ConnectionError as error:
        place = "was found" if address in (True, "auto") else f"answers at {address}"
        raise CorpusError(f"no Ray cluster {place}: {_HOW_TO_START}") from error
    try:
        yield
    finally:
        ray.shutdown()


def run_units(
    tokenizer: _native.Tokenizer,
    settings: Settings,
    folder: Folder,
    units: list[Unit],
    tracker: Tracker,
    threads: int,
) -> Generator[list[Receipt], None, None]:
    """Yields each unit's receipts, in order."""
    ray = require("ray", "ray")
    remote = ray.remote(
        num_cpus=threads, max_retries=RETRIES, retry_exceptions=[ConnectionError, TimeoutError]
    )(_checked_task())
    shared = ray.put(pickle.dumps(tokenizer))
    # Tasks start only while this file is there. `ray.cancel` would be simpler, but Ray 2.61 aborts
    # the process if a task is cancelled just as it ends.
    permit = f"{UNFINISHED}/partial/{uuid.uuid4().hex}"
    folder.write_json(permit, {})
    try:
        arguments = ((settings, folder, permit, unit, threads) for unit in units)
        tasks = deque(remote.remote(shared, pickle.dumps(each)) for each in arguments)
        for unit in units:
            receipts, resumed = ray.get(tasks.popleft())
            tracker.advance(unit.size, resumed)
            yield receipts
    except ray.exceptions.RayTaskError as error:
        cause = error.cause
        if isinstance(cause, ImportError):
            cause = CorpusError(f"a Ray worker can't run this job: {cause}")
        raise cause from None
    except ray.exceptions.RayError as error:
        raise CorpusError(f"Ray gave up: {error} Run the job again to resume") from error
    finally:
        folder.remove(permit)


def _checked_task() -> Callable[[bytes, bytes], Any]:
    """Ray sends a nested function's code along, so a worker with any brisktok runs this check."""

    def build() -> str:
        import hashlib
        from pathlib import Path

        import brisktok

        # Builds between two releases have one version, so the package's source counts too.
        digest = hashlib.sha256()
        for path in sorted(Path(brisktok.__file__).parent.rglob("*.py"), key=Path.as_posix):
            digest.update(path.read_text("utf-8").encode())
        return f"{brisktok.__version__} ({digest.hexdigest()[:8]})"

    ours = build()

    def task(tokenizer: bytes, arguments: bytes) -> Any:
        if (theirs := build()) != ours:
            raise ImportError(f"it has brisktok {theirs}: install {ours} on every node")
        from brisktok.corpus._ray import run_task

        return run_task(tokenizer, *pickle.loads(arguments))

    return task


def run_task(
    tokenizer: bytes, settings: Settings, folder: Folder, permit: str, unit: Unit, threads: int
) -> tuple[list[Receipt], int]:
    """Returns the unit's receipts, and the bytes of it that were done before."""
    if not folder.exists(permit):
        raise CorpusError(f"a Ray worker can't see {folder.name}: every node must share --out")
    _native.set_num_threads(threads)
    tracker = Tracker(unit.size)
    receipts = run_unit(_encoder(tokenizer, settings), settings, folder, unit, tracker)
    return receipts, tracker.progress.resumed


@lru_cache(maxsize=1)
def _encoder(tokenizer: bytes, settings: Settings) -> _native.CorpusEncoder:
    """A worker keeps its tokenizer, and so its word cache, from one unit to the next."""
    return new_encoder(pickle.loads(tokenizer), settings)
