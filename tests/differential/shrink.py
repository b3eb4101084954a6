"""Fails with the smallest tokenizer and text that still show a difference."""

# Each closure here is used up before its loop moves on.
# ruff: noqa: B023

import json
import re
import time

import pytest

from .oracle import attempt, input_difference, load_both

SECONDS = 5


def _without_chunks(items, fails):
    size = len(items)
    while size:
        at = 0
        while at < len(items):
            smaller = items[:at] + items[at + size :]
            items, at = (smaller, at) if fails(smaller) else (items, at + size)
        size //= 2
    return items


def shrunk(value, fails):
    """Takes out whatever part of a JSON value `fails` stays true without."""
    if isinstance(value, str):
        return _without_chunks(value, fails)
    if isinstance(value, list):
        value = _without_chunks(value, fails)
        for at, item in enumerate(value):
            value[at] = shrunk(item, lambda new: fails([*value[:at], new, *value[at + 1 :]]))
    return value


def _shrunk_spec(spec, fails):
    for key, value in spec.items():
        if key in ("vocab", "merges", "added_tokens", "normalizers", "pretokenizers", "decoders"):
            kind = type(value)
            items = list(value.items()) if kind is dict else value
            kept = _without_chunks(items, lambda new: fails(spec | {key: kind(new)}))
            spec = spec | {key: kind(kept)}
        elif isinstance(value, dict) and fails(spec | {key: None}):
            spec = spec | {key: None}
        elif isinstance(value, dict):
            spec = spec | {key: _shrunk_spec(value, lambda new: fails(spec | {key: new}))}
    return spec


def _within_time(fails):
    deadline = time.process_time() + SECONDS
    return lambda value: time.process_time() < deadline and attempt(fails, value) is True


def _abridged(spec):
    return re.sub(r'(charsmap": "[^"]{12})[^"]*', r"\1...", json.dumps(spec, ensure_ascii=False))


def assert_agree(ours, reference, *inputs, spec=None, **options):
    """Given the `spec` that both were loaded from, it shrinks that as well."""
    __tracebackhide__ = True
    inputs, both = list(inputs), (ours, reference)
    if not (found := input_difference(*both, inputs, **options)):
        return

    def differs(both, inputs):
        return bool(inputs) and input_difference(*both, inputs, **options) is not None

    for _ in range(2 if spec else 1):
        inputs = shrunk(inputs, _within_time(lambda new: differs(both, new)))
        if spec and differs(load_both(spec), inputs):
            fails = _within_time(lambda new: differs(load_both(new), inputs))
            spec = _shrunk_spec(spec, fails)
            both = load_both(spec)
    found = input_difference(*both, inputs, **options) or found
    shown = f"\nspec: {_abridged(spec):.4000}" if spec else ""
    pytest.fail(f"{found}\ninput: {inputs!a:.1000} {options}{shown}", pytrace=False)
