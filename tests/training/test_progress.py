"""Progress reports, and stopping a run."""

import io
import itertools
import json
import signal
import sys

import pytest

import brisktok
from tests.training.recipes import MODELS, prose, trained, trainer, untrained

TEXTS = prose(0, 200)
STAGES = {
    "BPE": ["Tokenize words", "Count pairs", "Compute merges"],
    "WordPiece": ["Tokenize words", "Count pairs", "Compute merges"],
    "WordLevel": [],
    "Unigram": ["Suffix array seeds", "EM training"],
}
ALL_STAGES = [(model, stage) for model in MODELS for stage in ["sequences", *STAGES[model]]]


class Terminal(io.StringIO):
    """Presses Ctrl-C when `stop_at` appears on it."""

    stop_at = None

    def isatty(self):
        return True

    def write(self, text):
        if self.stop_at and self.stop_at in text:
            self.stop_at = None
            signal.raise_signal(signal.SIGINT)
        return super().write(text)


def attach_terminal(monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    return sys.stderr


@pytest.mark.parametrize("model", MODELS)
def test_a_terminal_shows_a_full_bar_for_each_stage(model, monkeypatch):
    terminal = attach_terminal(monkeypatch)
    trained(brisktok, model, iter(TEXTS), vocab_size=200, show_progress=True)
    bars = [line.rpartition("\r")[2] for line in terminal.getvalue().split("\n")[:-1]]
    for bar, stage in zip(bars, ["Pre-processing sequences", *STAGES[model]], strict=True):
        assert stage in bar
        assert "##]" in bar
    assert "200/200" in bars[0]


@pytest.mark.parametrize("options", [{}, {"show_progress": True, "progress_format": "silent"}])
def test_progress_can_be_turned_off(options, monkeypatch):
    terminal = attach_terminal(monkeypatch)
    trained(brisktok, "BPE", TEXTS, **options)
    assert terminal.getvalue() == ""


def test_no_bars_go_into_a_log(capfd):
    trained(brisktok, "BPE", TEXTS, show_progress=True)
    assert capfd.readouterr() == ("", "")


def test_json_progress_opens_and_closes_each_stage(capsys):
    tokenizer = untrained(brisktok, "BPE")
    tokenizer.train([__file__], trainer(brisktok, "BPE", vocab_size=200, progress_format="json"))
    reports = map(json.loads, capsys.readouterr().err.splitlines())
    stages = {
        name: list(group) for name, group in itertools.groupby(reports, lambda it: it["stage"])
    }
    assert list(stages) == ["Pre-processing files", *STAGES["BPE"]]
    for first, *_, last in stages.values():
        assert first["current"] == 0
        assert last["current"] == last["total"] > 0


@pytest.mark.parametrize(("model", "stage"), ALL_STAGES)
def test_ctrl_c_in_any_stage_leaves_the_tokenizer_as_it_was(model, stage, monkeypatch):
    tokenizer = trained(brisktok, model, ["an old text"], special_tokens=["[UNK]"])
    before = tokenizer.to_str(), tokenizer.encode("an old text").ids
    attach_terminal(monkeypatch).stop_at = stage
    with pytest.raises(KeyboardInterrupt):
        tokenizer.train_from_iterator(TEXTS, trainer(brisktok, model, show_progress=True))
    assert (tokenizer.to_str(), tokenizer.encode("an old text").ids) == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs setitimer")
@pytest.mark.parametrize(
    ("model", "texts", "options"),
    [
        ("BPE", itertools.repeat("endless text"), {}),
        ("BPE", itertools.repeat(""), {}),
        ("BPE", itertools.repeat([]), {}),
        ("BPE", [itertools.repeat("an endless batch")], {}),
        ("Unigram", TEXTS, {"n_sub_iterations": 2**60}),
    ],
)
def test_a_signal_stops_an_endless_run_that_shows_no_progress(model, texts, options):
    tokenizer = untrained(brisktok, model)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
            tokenizer.train_from_iterator(texts, trainer(brisktok, model, **options))
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert tokenizer.to_str() == untrained(brisktok, model).to_str()


def test_an_iterators_own_error_comes_through():
    def texts():
        yield from TEXTS
        raise ZeroDivisionError

    tokenizer = untrained(brisktok, "BPE")
    with pytest.raises(ZeroDivisionError):
        tokenizer.train_from_iterator(texts())
    assert tokenizer.get_vocab() == {}
