"""Sharing a tokenizer between threads, the thread setting, and Ctrl-C."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import brisktok
from tests.api.both import small_bert


def test_each_result_is_from_before_or_after_an_edit():
    tokenizer, done = small_bert(), threading.Event()

    def encode():
        seen = set()
        while not seen or not done.is_set():
            seen.add(frozenset(tuple(e.tokens) for e in tokenizer.encode_batch(["The " * 50] * 30)))
        return seen

    with ThreadPoolExecutor(8) as pool:
        readers = [pool.submit(encode) for _ in range(8)]
        for _ in range(20):
            tokenizer.normalizer.lowercase = not tokenizer.normalizer.lowercase
            done.wait(0.001)
        done.set()
    states = {frozenset([("[CLS]", *[word] * 50, "[SEP]")]) for word in ("The", "the")}
    assert set().union(*(reader.result() for reader in readers)) <= states


def test_no_edit_is_lost():
    tokenizer = small_bert()
    size = tokenizer.get_vocab_size()
    with ThreadPoolExecutor(8) as pool:
        added = pool.map(lambda number: tokenizer.add_tokens([f"<{number}>"]), range(200))
    assert sum(added) == 200
    assert sorted(tokenizer.get_vocab().values()) == list(range(size + 200))


def test_the_thread_setting():
    default = brisktok.get_num_threads()
    try:
        brisktok.set_num_threads(5)
        with pytest.raises(ValueError, match="negative"):
            brisktok.set_num_threads(-1)
        assert brisktok.get_num_threads() == 5
    finally:
        brisktok.set_num_threads(default)


@pytest.mark.parametrize(
    ("settings", "output"),
    [
        ({"BRISKTOK_NUM_THREADS": "3", "TOKENIZERS_PARALLELISM": "false"}, "3 1"),
        ({"BRISKTOK_NUM_THREADS": "", "TOKENIZERS_PARALLELISM": "False"}, "1 1"),
        ({"BRISKTOK_NUM_THREADS": "many"}, 'BRISKTOK_NUM_THREADS is "many"'),
    ],
)
def test_the_environment_gives_the_first_setting(settings, output):
    code = "from brisktok import *; n = get_num_threads(); set_num_threads(None); "
    command = [sys.executable, "-c", code + "print(n, get_num_threads())"]
    run = subprocess.run(command, env={**os.environ, **settings}, capture_output=True, text=True)
    assert output in run.stdout + run.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_ends_a_batch_of_200_gigabytes():
    code = """
import os, signal, threading, brisktok
tokenizer = brisktok.Tokenizer(brisktok.models.BPE({"a": 0, " ": 1}, []))
tokenizer.pre_tokenizer = brisktok.pre_tokenizers.WhitespaceSplit()
texts = ["a aa " * 200_000] * 200_000
tokenizer.count(texts[:1])
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    tokenizer.count(texts)
except KeyboardInterrupt:
    print("interrupted")
"""
    assert subprocess.check_output([sys.executable, "-c", code], timeout=30) == b"interrupted\n"
