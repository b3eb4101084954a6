"""The two jobs: tokenizing files into shards, and counting their tokens."""

import copy
import hashlib
import json
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from .. import Tokenizer, get_num_threads, load, set_num_threads
from .._files import StrPath
from . import _claim, _manifest, _ray, _version1
from ._batches import Cursor, encode_unit, new_encoder
from ._folder import UNFINISHED, Folder
from ._formats import dtype_for
from ._inputs import Inputs, find_sources
from ._plan import Unit, plan_units
from ._progress import Progress, Tracker
from ._settings import SHARD_TOKENS, UNIT_BYTES, CorpusError, Settings, require
from ._summary import Summary, figures
from ._tally import Tally
from ._unit import run_unit

T = TypeVar("T")

# A unit decompresses and writes on one thread each. Running several keeps the engine fed.
UNITS_AT_ONCE = 8


def tokenize(
    tokenizer: Tokenizer | StrPath,
    inputs: Inputs,
    out: StrPath,
    *,
    format: str = "npy",
    shard_tokens: int = SHARD_TOKENS,
    unit_bytes: int = UNIT_BYTES,
    input_format: str | None = None,
    field: str | None = None,
    document_per: str = "file",
    separator: str | None = None,
    eos: bool | str = False,
    add_special_tokens: bool = False,
    split_special_tokens: bool | None = None,
    chat: bool = False,
    on_error: str = "stop",
    threads: int | None = None,
    ray: bool | str = False,
    progress: Callable[[Progress], object] | None = None,
) -> Summary:
    """Tokenizes files, folders, globs and datasets into shards in `out`, or resumes doing so.

    The options are those of `brisktok corpus`. `eos` is True for the tokenizer's end token, or a
    token's text. A special token in a document is plain text unless `split_special_tokens` is
    False. With `chat`, records are conversations, and `field` defaults to "messages", not "text".
    `ray` is True or a cluster's address. `progress` is called often, from any thread.
    """
    started = time.perf_counter()
    loaded = _snapshot(tokenizer, chat)
    _check_threads(threads)
    _check_repeatable(loaded)
    end_token = _end_token(loaded, eos)
    settings = Settings(
        input_format=input_format,
        field=_field(field, chat),
        document_per=document_per,
        separator=separator,
        on_error=on_error,
        add_special_tokens=bool(add_special_tokens),
        split_special_tokens=split_special_tokens is None or bool(split_special_tokens),
        eos_id=None if end_token is None else loaded.token_to_id(end_token),
        chat=bool(chat),
        format=format,
        shard_tokens=shard_tokens,
        unit_bytes=unit_bytes,
    )
    if format == "parquet":
        require("pyarrow.parquet", "arrow")
    folder = Folder(out)
    found = find_sources(inputs, settings, folder.is_output)
    earlier = _claim.earlier_job(folder)
    if earlier and earlier["version"] == 1:
        settings = _version1.recorded_settings(earlier, settings, split_special_tokens)
        found = _version1.recorded_inputs(earlier, found)
    found.warn()
    encoder = new_encoder(loaded, settings)
    dtype = dtype_for(format, encoder.largest_id)
    begun = _manifest.first_half(_hash(loaded, settings), settings, dtype, found)
    if earlier and earlier["version"] == 1 and earlier["tokenizer"] != begun["tokenizer"]:
        _version1.check_by_output(encoder, folder, earlier, begun, found)
    else:
        _claim.check(folder, earlier, begun)

    tracker = Tracker(found.size, progress)
    if earlier and _claim.is_finished(folder, earlier):
        manifest = earlier
        folder.remove(UNFINISHED)
        tracker.advance(found.size, resumed=found.size)
    else:
        with (
            _ray.connected(ray),
            _claim.claim(folder, earlier, begun, found.sources, settings) as units,
        ):
            if ray:
                receipts = _ray.run_units(loaded, settings, folder, units, tracker, threads or 1)
            else:
                receipts = _run_here(
                    lambda unit: run_unit(encoder, settings, folder, unit, tracker),
                    units,
                    tracker,
                    threads,
                )
            with closing(receipts):
                manifest = _manifest.finish(folder, begun, units, receipts)
    return Summary(
        files=len(found.sources),
        bytes=found.size,
        documents=manifest["documents"],
        tokens=manifest["tokens"],
        shards=len(manifest["shards"]),
        skipped=manifest["skipped"]["records"],
        ignored=tuple(found.ignored),
        resumed=tracker.progress.resumed,
        seconds=time.perf_counter() - started,
        end_token=end_token,
        **figures(manifest.get("statistics"), manifest["tokens"], settings.chat),
    )


def count(
    tokenizer: Tokenizer | StrPath,
    inputs: Inputs,
    *,
    input_format: str | None = None,
    field: str | None = None,
    document_per: str = "file",
    separator: str | None = None,
    eos: bool | str = False,
    add_special_tokens: bool = False,
    split_special_tokens: bool | None = None,
    chat: bool = False,
    on_error: str = "stop",
    threads: int | None = None,
    progress: Callable[[Progress], object] | None = None,
) -> Summary:
    """The totals that `tokenize` would give with the same options. Nothing is written.

    A file that is asked for by name is plain text if its extension names no format.
    """
    started = time.perf_counter()
    loaded = _snapshot(tokenizer, chat)
    _check_threads(threads)
    end_token = _end_token(loaded, eos)
    settings = Settings(
        input_format=input_format,
        field=_field(field, chat),
        document_per=document_per,
        separator=separator,
        on_error=on_error,
        add_special_tokens=bool(add_special_tokens),
        split_special_tokens=split_special_tokens is None or bool(split_special_tokens),
        eos_id=None if end_token is None else loaded.token_to_id(end_token),
        chat=bool(chat),
    )
    found = find_sources(inputs, settings, unknown_format="text")
    found.warn()
    tracker = Tracker(found.size, progress)
    encoder = new_encoder(loaded, settings)

    def count_unit(unit: Unit) -> tuple[Tally, int, list[dict[str, Any]]]:
        """Also gives the number of bad records, and the first of them."""
        tally = Tally()
        skipped = done = 0
        first: list[dict[str, Any]] = []
        with closing(encode_unit(encoder, unit, settings, Cursor())) as batches:
            for batch in batches:
                tally.add(batch.tally)
                skipped += len(batch.skipped)
                first = first or batch.skipped[:1]
                tracker.advance(batch.progress - done)
                done = batch.progress
        tracker.advance(unit.size - done)
        return tally, skipped, first

    total = Tally()
    skipped = 0
    first: list[dict[str, Any]] = []
    units = plan_units(found.sources, settings)
    with closing(_run_here(count_unit, units, tracker, threads)) as counts:
        for tally, its_skipped, its_first in counts:
            total.add(tally)
            skipped += its_skipped
            first = first or its_first
    if skipped and not total.documents:
        raise _manifest.all_skipped(skipped, first[0])
    return Summary(
        files=len(found.sources),
        bytes=found.size,
        documents=total.documents,
        tokens=total.tokens,
        shards=0,
        skipped=skipped,
        ignored=tuple(found.ignored),
        resumed=0,
        seconds=time.perf_counter() - started,
        end_token=end_token,
        **figures(total.statistics(), total.tokens, settings.chat),
    )


def _snapshot(tokenizer: Tokenizer | StrPath, chat: bool) -> Tokenizer:
    """A tokenizer that no one else can edit while the job runs."""
    loaded = copy.copy(tokenizer) if isinstance(tokenizer, Tokenizer) else load(tokenizer)
    loaded.no_truncation()
    loaded.no_padding()
    if chat and not loaded.metadata.chat_templates:
        raise CorpusError(
            "the tokenizer has no chat template: give the folder or Hub name of a chat model"
        )
    return loaded


def _hash(tokenizer: Tokenizer, settings: Settings) -> str:
    """Of all that decides the tokenizer's ids."""
    digest = hashlib.sha256(tokenizer.to_str().encode())
    if settings.chat:
        seen_by_templates = [tokenizer.metadata.chat_templates, tokenizer.metadata.special_tokens]
        digest.update(json.dumps(seen_by_templates, sort_keys=True).encode())
    return digest.hexdigest()


def _field(field: str | None, chat: bool) -> str:
    return ("messages" if chat else "text") if field is None else field


def _check_threads(threads: int | None) -> None:
    if threads is not None and threads < 1:
        raise CorpusError(f"threads is {threads}, but must be at least 1")


def _check_repeatable(tokenizer: Tokenizer) -> None:
    for option, sampling in ("dropout", "BPE dropout"), ("alpha", "Unigram sampling"):
        if getattr(tokenizer.model, option, None):
            raise CorpusError(
                f"with {sampling} no two runs agree: set the model's {option} to None"
            )


def _end_token(tokenizer: Tokenizer, eos: bool | str) -> str | None:
    if not eos and eos != "":
        return None
    token = eos if isinstance(eos, str) else tokenizer.metadata.eos_token
    if token is None:
        added = tokenizer.get_added_tokens_decoder().values()
        special = [token.content for token in added if token.special][:5]
        hint = f" (among its special tokens are {', '.join(special)})" if special else ""
        raise CorpusError(f"the tokenizer names no end token: give one with --eos-token{hint}")
    if tokenizer.token_to_id(token) is None:
        raise CorpusError(f"the end token {token!r} is not in the tokenizer's vocabulary")
    return token


def _run_here(
    work: Callable[[Unit], T], units: list[Unit], tracker: Tracker, threads: int | None
) -> Generator[T, None, None]:
    """Yields in order. The error raised is that of the earliest unit that failed."""
    with _num_threads(threads), ThreadPoolExecutor(min(get_num_threads(), UNITS_AT_ONCE)) as pool:
        try:
            yield from pool.map(work, units)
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
