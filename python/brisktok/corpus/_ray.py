"""Running units as Ray tasks. Ray does the scheduling and the retries."""

import os
import pickle
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any
from unittest import mock

from .. import _native
from ._folder import Folder
from ._inputs import Unit
from ._manifest import PLAN
from ._progress import Tracker
from ._settings import CorpusError, Settings, require
from ._unit import Receipt, new_encoder, run_unit

RETRIES = 10

_PRIVATE_CLUSTER = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Whatever its name says, this is what keeps Ray on the loopback address on every system.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


def run_units(
    address: str,
    tokenizer: _native.Tokenizer,
    settings: Settings,
    folder: Folder,
    units: list[Unit],
    tracker: Tracker,
    threads: int,
) -> list[list[Receipt]]:
    with _connect(address, threads) as ray:
        remote = ray.remote(
            num_cpus=threads, max_retries=RETRIES, retry_exceptions=[ConnectionError, TimeoutError]
        )(_task)
        shared = ray.put(pickle.dumps(tokenizer))
        unit_of = {remote.remote(shared, settings, folder, unit, threads): unit for unit in units}
        receipts = {}
        pending = list(unit_of)
        try:
            while pending:
                ready, pending = ray.wait(pending, num_returns=len(pending), timeout=0.5)
                for task in ready:
                    receipts[task], resumed = ray.get(task)
                    tracker.advance(unit_of[task].size, resumed)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except ray.exceptions.RayError as error:
            raise CorpusError(f"Ray gave up: {error} Run the job again to resume") from error
        finally:
            for task in pending:
                ray.cancel(task)
        return [receipts[task] for task in unit_of]


@contextmanager
def private_cluster() -> Iterator[Any]:
    """While this lasts, a Ray that is started stays on this machine and contacts no other."""
    ray = require("ray", "ray")
    with (
        mock.patch.dict(os.environ, _PRIVATE_CLUSTER),
        # This process read the variable when it imported Ray.
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even with the dashboard and reporting off, the API server asks the clouds' metadata
        # addresses where it runs. Tasks don't need it, and Ray has no setting to leave it out.
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        yield ray


@contextmanager
def _connect(address: str, threads: int) -> Iterator[Any]:
    ray = require("ray", "ray")
    if ray.is_initialized():
        yield ray
        return
    with ExitStack() as stack:
        resources = {}
        if address == "local":
            stack.enter_context(private_cluster())
            cpus = max(threads, _native.get_num_threads())
            # Only the tokenizer goes through the object store.
            resources = {"num_cpus": cpus, "object_store_memory": 256 << 20}
        stack.callback(ray.shutdown)
        ray.init(address, include_dashboard=False, logging_level="error", **resources)
        yield ray


def _task(
    tokenizer: bytes, settings: Settings, folder: Folder, unit: Unit, threads: int
) -> tuple[list[Receipt], int]:
    if not folder.exists(PLAN):
        raise CorpusError(f"a Ray worker can't see {folder.name}: every node must share --out")
    _native.set_num_threads(threads)
    tracker = Tracker(unit.size)
    receipts = run_unit(_encoder(tokenizer, settings), settings, folder, unit, tracker)
    return receipts, tracker.progress.resumed


@lru_cache(maxsize=1)
def _encoder(tokenizer: bytes, settings: Settings) -> _native.CorpusEncoder:
    """A worker keeps its tokenizer, and so its word cache, from one unit to the next."""
    return new_encoder(pickle.loads(tokenizer), settings)
