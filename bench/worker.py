"""Times one engine in a process of its own: a job as JSON in, a line of JSON for each task out."""

import contextlib
import functools
import gc
import importlib
import json
import os
import pickle
import signal
import sys
import time
import zlib

from .engines import ENGINES

CALL_CHARACTERS = 200
KEPT_TOKENS = 512
MB = 1_000_000
REQUESTS, REQUEST_CHARACTERS = 2000, 1000
TIMEOUT_SECONDS = 120
READY, READING = "ready", "reading:"


class Meter:
    """Adds up the work done and the time that it took on both clocks."""

    def __init__(self):
        self.reading = {"amount": 0, "wall": 0.0, "cpu": 0.0, "sample": None}

    @contextlib.contextmanager
    def timing(self, amount):
        cpu, wall = time.process_time(), time.perf_counter()
        yield
        self.reading["wall"] += time.perf_counter() - wall
        self.reading["cpu"] += time.process_time() - cpu
        self.reading["amount"] += amount

    def sample(self, output):
        """Keeps a checksum of some output, to compare with another engine's."""
        self.reading["sample"] = zlib.crc32(json.dumps(output).encode())


class Source:
    """A prepared text. Every read makes new `str` objects, with no UTF-8 form cached on them."""

    def __init__(self, path, megabytes):
        self.path, self.limit = path, (megabytes or float("inf")) * MB

    def warm_up(self):
        with open(self.path, "rb") as file:
            return pickle.load(file)[0]

    def batches(self):
        """Yields the documents after the warm-up, as lists with their size in bytes."""
        left = self.limit
        with open(self.path, "rb") as file:
            pickle.load(file)
            while left > 0 and file.peek(1):
                texts, sizes = pickle.load(file)
                while sum(sizes) - sizes[-1] >= left:
                    del texts[-1], sizes[-1]
                left -= sum(sizes)
                yield texts, sum(sizes)

    def documents(self):
        return (text for texts, _ in self.batches() for text in texts)


def slices(texts, length):
    return [text[at : at + length] for text in texts for at in range(0, len(text) - length, length)]


def _pass(engine, call, warm_up, batches, meter):
    meter.sample(engine.rows(call(warm_up)))
    for texts, size in batches:
        with meter.timing(size):
            result = call(texts)
        del result


def bulk(load, source, meter):
    _pass(load(), load().bulk, source.warm_up(), source.batches(), meter)


def offsets(load, source, meter):
    _pass(load(), load().offsets, source.warm_up(), source.batches(), meter)


def document(load, source, meter):
    text = "\n\n".join(source.documents())
    _pass(load(), load().bulk, source.warm_up(), [([text], len(text.encode()))], meter)


def drop_in(load, source, meter):
    def call(texts):
        encodings = load().tokenizer.encode_batch(texts, add_special_tokens=False)
        for encoding in encodings:
            _ = encoding.ids, encoding.offsets
        return encodings

    meter.sample([encoding.ids for encoding in call(source.warm_up())])
    for texts, size in source.batches():
        with meter.timing(size):
            call(texts)


def calls(load, source, meter):
    one = load().one
    meter.sample([list(map(int, one(text))) for text in slices(source.warm_up(), CALL_CHARACTERS)])
    texts = slices(source.documents(), CALL_CHARACTERS)
    with meter.timing(len(texts)):
        for text in texts:
            one(text)


def decode(load, source, meter):
    engine = load()
    meter.sample([engine.decode(ids) for ids in engine.rows(engine.bulk(source.warm_up()))])
    rows = engine.rows(engine.bulk(list(source.documents())))
    with meter.timing(sum(map(len, rows))):
        for ids in rows:
            engine.decode(ids)


def _resident_bytes():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def first_call(load, source, meter):
    text = source.warm_up()[0][:CALL_CHARACTERS]
    with meter.timing(1):
        ids = load().one(text)
    meter.sample(list(map(int, ids)))


def load_to_done(load, source, meter):
    batches = [texts for texts, _ in source.batches()]
    with meter.timing(1):
        engine = load.__wrapped__()
        for texts in batches:
            engine.bulk(texts)


def first_requests(load, source, meter):
    texts = slices(source.documents(), REQUEST_CHARACTERS)[:REQUESTS]
    one, seconds = load().one, []
    with meter.timing(len(texts)):
        for text in texts:
            start = time.perf_counter()
            one(text)
            seconds.append(time.perf_counter() - start)
    seconds.sort()
    meter.reading |= {"p99": seconds[len(seconds) * 99 // 100], "slowest": seconds[-1]}


def warm_memory(load, source, meter):
    texts = list(source.documents())
    # Some engines leave a UTF-8 copy on each string, so they get copies that are dropped.
    before = _resident_bytes()
    with meter.timing(1):
        for text in texts:
            load().one(f"{text} ")
    meter.reading["memory"] = _resident_bytes() - before


def _truncating(load):
    tokenizer = load().tokenizer
    tokenizer.enable_truncation(KEPT_TOKENS)
    return tokenizer


def _encode_each(tokenizer, texts, source, meter):
    for text in source.warm_up():
        tokenizer.encode_flat([text], truncation=False)
    for text in slices(source.warm_up(), CALL_CHARACTERS):
        tokenizer.encode(text)
    with meter.timing(len(texts)):
        rows = [tokenizer.encode(text).ids for text in texts]
    meter.sample(list(map(len, rows)))


def _long_texts(source):
    return slices(["\n\n".join(source.documents())], min(MB, int(min(source.limit, 2 * MB)) // 2))


def truncated(load, source, meter):
    _encode_each(_truncating(load), _long_texts(source), source, meter)


def kept_part(load, source, meter):
    # Another tokenizer finds the cuts, so that the timed one hasn't seen the text.
    other = _truncating(load.__wrapped__)
    ends = [
        (text, max(end for _, end in other.encode(text).offsets)) for text in _long_texts(source)
    ]
    _encode_each(_truncating(load), [text[:end] for text, end in ends], source, meter)


TASKS = (
    bulk,
    offsets,
    document,
    drop_in,
    calls,
    decode,
    first_call,
    load_to_done,
    first_requests,
    warm_memory,
    truncated,
    kept_part,
)


def main(job):
    # Before any import, since libraries size their thread pools when they load.
    os.sched_setaffinity(0, job["loading_cpus"])
    engine = ENGINES[job["engine"]]
    importlib.import_module("numpy")
    module = importlib.import_module(engine.module)
    load = functools.cache(lambda: engine(module, job["tokenizer"]))
    tasks = {task.__name__: task for task in TASKS}
    gc.disable()
    signal.alarm(TIMEOUT_SECONDS)
    if job["tasks"][0][0] not in ("first_call", "load_to_done", "warm_memory"):
        load()
    signal.alarm(0)
    print(READY, flush=True)
    sys.stdin.read()
    for thread in os.listdir("/proc/self/task"):
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread), job["cpus"])
    for task, text, megabytes in job["tasks"]:
        signal.alarm(TIMEOUT_SECONDS)
        meter = Meter()
        tasks[task](load, Source(text, megabytes), meter)
        print(READING, json.dumps(meter.reading), flush=True)
    os._exit(0)  # Freeing a big tokenizer takes some engines a second.


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
