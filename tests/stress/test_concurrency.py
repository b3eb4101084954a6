"""Threads, processes and signals."""

import concurrent.futures
import contextlib
import functools
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy
import pytest

import brisktok
from brisktok.corpus._records import Block
from tests.support import hard_texts, tokenizer_path

from .capped import capped
from .runs import run_of


def gpt2():
    return brisktok.Tokenizer.from_file(str(tokenizer_path("gpt2")))


def helpers():
    names = {}
    for thread in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):
            names[thread.name] = (thread / "comm").read_text()
    return {thread for thread, name in names.items() if name == "brisktok\n"}


def batch():
    return hard_texts(0, 200, fragments=200) * 10


@capped()
def test_threads_encode_while_one_edits():
    tokenizer, text = gpt2(), "Hello Brisk World, " * 10
    edits = [
        lambda: setattr(tokenizer, "normalizer", brisktok.normalizers.Lowercase()),
        lambda: tokenizer.enable_truncation(20),
        lambda: setattr(tokenizer.pre_tokenizer, "add_prefix_space", True),
        lambda: setattr(tokenizer, "normalizer", None),
        lambda: tokenizer.no_truncation(),
        lambda: setattr(tokenizer.pre_tokenizer, "add_prefix_space", False),
    ]
    edits = [*edits * 10, lambda: tokenizer.add_tokens(["Brisk"]), *edits * 10]

    def answer(encoding):
        return encoding.ids, encoding.offsets, encoding.tokens

    states = [answer(tokenizer.encode(text))]
    for edit in edits:
        edit()
        states.append(answer(tokenizer.encode(text)))
    tokenizer, edits_done, finished = gpt2(), 0, threading.Event()

    def encode_until_finished():
        calls = 0
        while not finished.is_set():
            first = edits_done
            encoding, flat = tokenizer.encode(text), tokenizer.encode_flat([text] * 400)
            possible = states[first : edits_done + 2]
            assert answer(encoding) in possible
            # All of a batch's rows come from one state.
            assert any(flat.ids.tolist() == ids * 400 for ids, _, _ in possible)
            calls += 1
        return calls

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        readers = [pool.submit(encode_until_finished) for _ in range(8)]
        try:
            for edit in edits:
                edit()
                edits_done += 1
                time.sleep(0.002)
        finally:
            finished.set()
    assert all(reader.result() > 0 for reader in readers)


def encode_in_worker(tokenizer, texts):
    """The ids, and whether other threads did a real share of the work."""
    brisktok.set_num_threads(2)
    ids = tokenizer.encode_flat(texts).ids
    for _ in range(20):
        own, total = time.thread_time(), time.process_time()
        tokenizer.count(texts)
        if time.thread_time() - own < 0.85 * (time.process_time() - total):
            return ids, True
    return ids, False


def assert_child_ends_well(work):
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    process.join()
    assert process.exitcode == 0


def assert_forked_child_works(tokenizer, texts, expected):
    def child():
        ids, is_parallel = encode_in_worker(tokenizer, texts)
        assert numpy.array_equal(ids, expected) and is_parallel
        assert tokenizer.decode(tokenizer.encode("Hello again").ids) == "Hello again"

    assert_child_ends_well(child)


@capped()
def test_fork_after_a_batch():
    tokenizer, texts = gpt2(), batch()
    assert_forked_child_works(tokenizer, texts, encode_in_worker(tokenizer, texts)[0])


@capped()
def test_helpers_are_reused_and_end_when_idle_or_before_a_fork():
    """Python 3.12 and later warn of a fork by a process that has other threads."""

    def helpers_after(step):
        tokenizer.count(texts)
        before = helpers()
        step()
        return before, helpers()

    def fork():
        if not (child := os.fork()):
            os._exit(0)
        os.waitpid(child, 0)

    brisktok.set_num_threads(3)
    tokenizer, texts = gpt2(), batch()
    # A stalled machine can let them end between any two steps, so each has several tries.
    tries = [helpers_after(lambda: tokenizer.count(texts)) for _ in range(5)]
    assert any(len(before) == 2 and after == before for before, after in tries)
    for step in fork, lambda: time.sleep(0.3):
        tries = (helpers_after(step) for _ in range(5))
        assert any(before and not after for before, after in tries)


@capped(seconds=120)
def test_fork_during_a_batch():
    """Each fork comes at another point: while tables are built, or while the cache fills."""
    brisktok.set_num_threads(2)
    texts = batch()
    expected = gpt2().encode_flat(texts).ids
    for delay in 0, 0.001, 0.002, 0.004, 0.008, 0.015, 0.03, 0.06:
        tokenizer, stop = gpt2(), threading.Event()

        def keep_encoding(tokenizer=tokenizer, stop=stop):
            while not stop.is_set():
                assert numpy.array_equal(tokenizer.encode_flat(texts).ids, expected)

        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            busy = pool.submit(keep_encoding)
            time.sleep(delay)
            try:
                assert_forked_child_works(tokenizer, texts, expected)
            finally:
                stop.set()
        busy.result()


@capped()
def test_fork_while_a_pattern_is_compiled():
    """A first batch compiles parts of its pattern with the GIL released, under a global lock."""
    text, stop = "Hello again " * 1000, threading.Event()
    pattern = "|".join(rf"[\p{{L}}\p{{N}}{chr(code)}]+" for code in range(0x2500, 0x2520))

    def load_and_count():
        tokenizer = brisktok.Tokenizer(brisktok.models.WordLevel({"?": 0}, "?"))
        tokenizer.pre_tokenizer = brisktok.pre_tokenizers.Split(brisktok.Regex(pattern), "isolated")
        assert tokenizer.count([text]).tolist() == [4000]

    def keep_loading():
        while not stop.is_set():
            load_and_count()

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        busy = pool.submit(keep_loading)
        try:
            for _ in range(20):
                assert_child_ends_well(load_and_count)
        finally:
            stop.set()
    busy.result()


@capped()
def test_fork_during_a_first_call():
    """The first call of its kind sets things up, and lets other threads run as it does."""
    tokenizer = brisktok.Tokenizer(brisktok.models.WordLevel({"?": 0}, "?"))

    def make_arrays():
        assert tokenizer.count(("a" * 600,)).tolist() == [1]
        assert tokenizer.encode_padded(["a"])["input_ids"].tolist() == [[0]]

    # With Python code before it, the other thread would fork too early.
    read_records = functools.partial(brisktok._native.read_texts, Block(b"a\n", 2, "\n", None))

    def export():
        brisktok.export(tokenizer, Path(folder, f"{os.getpid()}.json"))

    def fork(call):
        """`multiprocessing` would let the other thread run on before it forked."""
        if child := os.fork():
            return child
        signal.alarm(10)
        status = 1
        try:
            call()
            status = 0
        finally:
            os._exit(status)

    def fork_at_every_chance():
        sys.setswitchinterval(1e-6)
        for call in make_arrays, read_records, export:
            caller, children = threading.Thread(target=call), []
            caller.start()
            while caller.is_alive() and len(children) < 40:
                children.append(fork(call))
            assert [os.waitpid(child, 0)[1] for child in children] == [0] * len(children), call
            caller.join()

    with tempfile.TemporaryDirectory() as folder:
        for _ in range(10):
            assert_child_ends_well(fork_at_every_chance)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
@pytest.mark.parametrize("stand_in", ["None", "unittest.mock.MagicMock()"])
def test_a_fork_is_quiet_when_numpy_is_blocked(stand_in):
    code = f"import brisktok, os, sys, unittest.mock; sys.modules['numpy'] = {stand_in}; os.fork()"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stderr == b""


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
@capped()
def test_data_loader_workers(method):
    tokenizer, texts = gpt2(), batch()
    expected = tokenizer.encode_flat(texts).ids
    for _epoch in range(2):
        with multiprocessing.get_context(method).Pool(2) as pool:
            for ids, is_parallel in pool.starmap(encode_in_worker, [(tokenizer, texts)] * 2):
                assert numpy.array_equal(ids, expected) and is_parallel


@pytest.mark.parametrize("call", ["encode_flat", "encode_batch", "encode_padded", "count"])
@pytest.mark.parametrize("shape", ["many-texts", "one-text"])
@capped(megabytes=6000)
def test_ctrl_c_ends_a_long_batch(call, shape):
    tokenizer = gpt2()
    tokenizer.cache_limit = 0
    texts = [run_of("random-letters", 5000)] * 100_000
    if shape == "one-text":
        texts = [" ".join(texts[:40_000])]
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for threads in 1, 2:
        brisktok.set_num_threads(threads)
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        start = time.process_time()
        with pytest.raises(KeyboardInterrupt):
            getattr(tokenizer, call)(texts)
        assert time.process_time() - start < 2
        assert tokenizer.encode("Hello").ids == [15496]


@capped()
def test_helpers_are_capped_for_the_process():
    tokenizer, texts = gpt2(), batch()
    brisktok.set_num_threads(3)
    most = 0
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(tokenizer.count, texts) for _ in range(32)]
        while not all(call.done() for call in calls):
            most = max(most, len(helpers()))
    assert 1 <= most <= 2
