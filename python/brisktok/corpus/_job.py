"""The two jobs: tokenizing files into shards, and counting their tokens."""

import copy
import hashlib
import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TypeVar

from .. import Tokenizer, get_num_threads, load, set_num_threads
from .._files import StrPath
from . import _manifest
from ._batches import Cursor, encode_unit
from ._folder import Folder
from ._formats import dtype_for
from ._inputs import Unit, find_sources, plan_units
from ._progress import Progress, Tracker
from ._settings import SHARD_TOKENS, UNIT_BYTES, CorpusError, Settings, require
from ._unit import new_encoder, run_unit

T = TypeVar("T")

# A unit decompresses and writes on one thread each. Running several keeps the engine fed.
UNITS_AT_ONCE = 8


@dataclass(frozen=True)
class Summary:
    """The totals of a whole job, with whatever earlier runs did of it."""

    files: int
    #: The size of the files, as they are stored.
    bytes: int
    documents: int
    tokens: int
    shards: int
    #: Bad records that were left out.
    skipped: int
    #: Files in input folders that were not read, because their extension names no format.
    ignored: tuple[str, ...]
    #: The part of `bytes` that earlier runs did.
    resumed: int
    seconds: float


def tokenize(
    tokenizer: Tokenizer | StrPath,
    inputs: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    format: str = "npy",
    shard_tokens: int = SHARD_TOKENS,
    unit_bytes: int = UNIT_BYTES,
    input_format: str | None = None,
    field: str = "text",
    document_per: str = "file",
    separator: str | None = None,
    eos: bool | str = False,
    add_special_tokens: bool = False,
    split_special_tokens: bool = False,
    on_error: str = "stop",
    threads: int | None = None,
    ray: bool | str = False,
    progress: Callable[[Progress], object] | None = None,
) -> Summary:
    """Tokenizes files, folders and globs into shards in the folder `out`, or resumes doing so.

    The options are those of `brisktok corpus`. `eos` is True for the tokenizer's end token, or a
    token's text. `ray` is True or an address. `progress` is called often, from any thread.
    """
    started = time.perf_counter()
    loaded = _snapshot(tokenizer)
    _check_threads(threads)
    _check_repeatable(loaded)
    settings = Settings(
        input_format=input_format,
        field=field,
        document_per=document_per,
        separator=separator,
        on_error=on_error,
        add_special_tokens=bool(add_special_tokens),
        split_special_tokens=bool(split_special_tokens),
        eos_id=_eos_id(loaded, eos),
        format=format,
        shard_tokens=shard_tokens,
        unit_bytes=unit_bytes,
    )
    if format == "parquet":
        require("pyarrow.parquet", "arrow")
    if ray:
        require("ray", "ray")
    folder = Folder(out)
    sources, ignored = find_sources(_listed(inputs), input_format, folder.is_output)
    units = plan_units(sources, settings)
    tracker = Tracker(size := sum(source.size for source in sources), progress)
    encoder = new_encoder(loaded, settings)
    tokenizer_hash = hashlib.sha256(loaded.to_str().encode()).hexdigest()
    dtype = dtype_for(format, encoder.largest_id)
    plan = _manifest.plan_for(tokenizer_hash, settings, dtype, sources)

    if manifest := _manifest.begin(folder, plan):
        tracker.advance(size, resumed=size)
    else:
        if ray:
            from ._ray import run_units

            address = ray if isinstance(ray, str) else "local"
            receipts = run_units(address, loaded, settings, folder, units, tracker, threads or 1)
        else:
            receipts = _run_here(
                lambda unit: run_unit(encoder, settings, folder, unit, tracker),
                units,
                tracker,
                threads,
            )
        manifest = _manifest.finish(folder, plan, units, receipts)
    return Summary(
        files=len(sources),
        bytes=size,
        documents=manifest["documents"],
        tokens=manifest["tokens"],
        shards=len(manifest["shards"]),
        skipped=manifest["skipped"]["records"],
        ignored=tuple(ignored),
        resumed=tracker.progress.resumed,
        seconds=time.perf_counter() - started,
    )


def count(
    tokenizer: Tokenizer | StrPath,
    inputs: StrPath | Iterable[StrPath],
    *,
    input_format: str | None = None,
    field: str = "text",
    document_per: str = "file",
    separator: str | None = None,
    eos: bool | str = False,
    add_special_tokens: bool = False,
    split_special_tokens: bool = False,
    on_error: str = "stop",
    threads: int | None = None,
    progress: Callable[[Progress], object] | None = None,
) -> Summary:
    """The totals that `tokenize` would give with the same options. Nothing is written."""
    started = time.perf_counter()
    loaded = _snapshot(tokenizer)
    _check_threads(threads)
    settings = Settings(
        input_format=input_format,
        field=field,
        document_per=document_per,
        separator=separator,
        on_error=on_error,
        add_special_tokens=bool(add_special_tokens),
        split_special_tokens=bool(split_special_tokens),
        eos_id=_eos_id(loaded, eos),
    )
    sources, ignored = find_sources(_listed(inputs), input_format)
    tracker = Tracker(size := sum(source.size for source in sources), progress)
    encoder = new_encoder(loaded, settings, keep_ids=False)

    def count_unit(unit: Unit) -> tuple[int, int, int]:
        documents = tokens = skipped = done = 0
        with closing(encode_unit(encoder, unit, settings, Cursor())) as batches:
            for batch in batches:
                documents += len(batch.starts) - 1
                tokens += int(batch.starts[-1])
                skipped += len(batch.skipped)
                tracker.advance(batch.progress - done)
                done = batch.progress
        tracker.advance(unit.size - done)
        return documents, tokens, skipped

    counts = _run_here(count_unit, plan_units(sources, settings), tracker, threads)
    documents, tokens, skipped = map(sum, zip(*counts, strict=True))
    return Summary(
        files=len(sources),
        bytes=size,
        documents=documents,
        tokens=tokens,
        shards=0,
        skipped=skipped,
        ignored=tuple(ignored),
        resumed=0,
        seconds=time.perf_counter() - started,
    )


def _snapshot(tokenizer: Tokenizer | StrPath) -> Tokenizer:
    """A tokenizer that no one else can edit while the job runs."""
    loaded = copy.copy(tokenizer) if isinstance(tokenizer, Tokenizer) else load(tokenizer)
    loaded.no_truncation()
    loaded.no_padding()
    return loaded


def _check_threads(threads: int | None) -> None:
    if threads is not None and threads < 1:
        raise CorpusError(f"threads is {threads}, but must be at least 1")


def _check_repeatable(tokenizer: Tokenizer) -> None:
    for option, sampling in ("dropout", "BPE dropout"), ("alpha", "Unigram sampling"):
        if getattr(tokenizer.model, option, None):
            raise CorpusError(
                f"with {sampling} no two runs agree: set the model's {option} to None"
            )


def _listed(inputs: StrPath | Iterable[StrPath]) -> Iterable[StrPath]:
    return [inputs] if isinstance(inputs, (str, os.PathLike)) else inputs


def _eos_id(tokenizer: Tokenizer, eos: bool | str) -> int | None:
    if not eos and eos != "":
        return None
    token = eos if isinstance(eos, str) else tokenizer.metadata.eos_token
    if token is None:
        added = tokenizer.get_added_tokens_decoder().values()
        special = [token.content for token in added if token.special][:5]
        hint = f" (among its special tokens are {', '.join(special)})" if special else ""
        raise CorpusError(f"the tokenizer names no end token: give one with --eos-token{hint}")
    if (id := tokenizer.token_to_id(token)) is None:
        raise CorpusError(f"the end token {token!r} is not in the tokenizer's vocabulary")
    return id


def _run_here(
    work: Callable[[Unit], T], units: list[Unit], tracker: Tracker, threads: int | None
) -> list[T]:
    """The error raised is that of the earliest unit that failed."""
    with _num_threads(threads), ThreadPoolExecutor(min(get_num_threads(), UNITS_AT_ONCE)) as pool:
        try:
            return list(pool.map(work, units))
        finally:
            tracker.cancelled = True
            pool.shutdown(cancel_futures=True)


@contextmanager
def _num_threads(count: int | None) -> Iterator[None]:
    before = get_num_threads()
    if count is None or count == before:
        yield
        return
    set_num_threads(count)
    try:
        yield
    finally:
        # If the default was in force, it is again.
        set_num_threads(None)
        if get_num_threads() != before:
            set_num_threads(before)
