"""A fault must fail a test, and never pass for something that is missing."""

import pytest

import brisktok._hub
from tests.api.both import outcome
from tests.support import Unavailable, available, hub_folder


def fail(*_):
    raise AttributeError("a fault")


def missing(_):
    raise Unavailable("not here")


def test_a_fault_in_our_download_is_no_skip(monkeypatch):
    monkeypatch.setattr(brisktok._hub, "download", fail)
    with pytest.raises(AttributeError):
        hub_folder.__wrapped__("gpt2")


@pytest.mark.parametrize(("ci", "kind"), [("", Unavailable), ("true", FileNotFoundError)])
def test_no_models_is_no_pass(monkeypatch, ci, kind):
    monkeypatch.setenv("CI", ci)
    with pytest.raises(kind):
        available(missing, ["a", "b"])


def test_a_fault_is_no_refusal():
    assert outcome(int, "a") is ValueError
    with pytest.raises(AttributeError):
        outcome(fail)
