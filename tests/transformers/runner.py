"""Plays a module's scenarios in fresh processes: on the reference, and by each route to brisktok.

A scenario takes a transformers tokenizer and gives something that JSON can hold.
"""

import copy
import gc
import importlib
import importlib.metadata
import traceback
from concurrent.futures import ThreadPoolExecutor

from tests.support import ROOT, environment

ROUTES = ("install", "accelerate")
VERSIONS = ("5", "4")
OLDEST_SERVED = "5.18.0"  # the oldest transformers that vLLM allows


def transformers_environment(version):
    if version == "4":
        return environment(
            "transformers==4.57.6", "tokenizers==0.22.2", "datasets==5.0.1", "jinja2"
        )
    if version == OLDEST_SERVED:
        return environment(
            f"transformers=={version}", "tokenizers==0.23.3", "jinja2", "llguidance==1.9.1"
        )
    pins = [
        f"{name}=={importlib.metadata.version(name)}" for name in ("transformers", "tokenizers")
    ]
    return environment(*pins, "datasets==5.2.0", "jinja2", "llguidance==1.9.1")


def call(where, code, request=None):
    """Runs `code` in an environment that can import brisktok and these tests."""
    env = {"PYTHONPATH": str(ROOT), "TRANSFORMERS_VERBOSITY": "error"}
    return where.call(code, request, with_brisktok=True, timeout=1800, env=env)


def play_all(version, module, folders):
    """Gives outcomes[route][model][scenario], where one of the routes is "reference"."""
    where = transformers_environment(version)
    folders = {model: str(folder) for model, folder in folders.items()}
    code = "from tests.transformers.runner import play\nresult = play(*request)"
    processes = [["reference", "accelerate"], ["install"]]
    with ThreadPoolExecutor() as pool:
        parts = pool.map(lambda routes: call(where, code, [module, folders, routes]), processes)
        return {route: outcomes for part in parts for route, outcomes in part.items()}


def assert_agrees(outcomes, route, model, scenario):
    __tracebackhide__ = True
    actual, expected = (outcomes[each][model][scenario] for each in (route, "reference"))
    for outcome in (expected, actual):
        assert "value" in outcome, outcome["traceback"]
    _assert_equal(actual["value"], expected["value"], scenario)


def _assert_equal(actual, expected, path):
    """Walks down to the first difference."""
    __tracebackhide__ = True
    if actual == expected:
        return
    if isinstance(actual, dict) and isinstance(expected, dict) and list(actual) == list(expected):
        for key in expected:
            _assert_equal(actual[key], expected[key], f"{path}[{key!a}]")
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            _assert_equal(*pair, f"{path}[{index}]")
    raise AssertionError(f"{path}\n  actual   {actual!a:.1000}\n  expected {expected!a:.1000}")


def _outcome(scenario, tokenizer):
    try:
        return {"value": scenario(tokenizer)}
    except Exception:
        return {"traceback": traceback.format_exc()}


def play(module, folders, routes):
    import brisktok

    gc.set_threshold(1_000_000)  # transformers copies a vocabulary as lists, many times over.
    if routes == ["install"]:
        brisktok.install()
    from transformers import AutoTokenizer

    scenarios = importlib.import_module(module).SCENARIOS
    outcomes = {route: {} for route in routes}
    for model, folder in folders.items():
        loaded = AutoTokenizer.from_pretrained(folder)
        tokenizers = {routes[0]: loaded}
        if "accelerate" in routes:
            # Loading is most of the time, so this starts from the very backend of the reference.
            shared = [value for name, value in vars(loaded).items() if name in _BIG_ATTRIBUTES]
            twin = copy.deepcopy(loaded, {id(value): value for value in shared})
            # The copy shares no component with it, so neither sees the other's edits.
            tokenizers["accelerate"] = copy.deepcopy(brisktok.accelerate(twin))
        for route, tokenizer in tokenizers.items():
            is_ours = isinstance(tokenizer.backend_tokenizer, brisktok.Tokenizer)
            assert is_ours == (route != "reference")
            outcomes[route][model] = {
                each.__name__: _outcome(each, tokenizer) for each in scenarios
            }
    return outcomes


_BIG_ATTRIBUTES = ("_tokenizer", "_vocab", "_vocab_scores", "_merges")
