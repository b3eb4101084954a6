"""install() and `brisktok run`. Each test has a process of its own."""

import importlib
import inspect
import os
import pickle
import subprocess
import sys

import pytest
import tokenizers

import brisktok
from tests.api.both import small_bert

MODULES = [
    "",
    ".decoders",
    ".implementations",
    ".models",
    ".normalizers",
    ".pre_tokenizers",
    ".processors",
    ".tools",
]
# The signatures that the reference shows for these are not those that it takes.
MISDOCUMENTED = {(".models", "save"), (".models", "token_to_id")}


def python(*arguments, **options):
    run = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    return run.stdout.strip() or run.stderr.strip()


def public(value):
    return {name for name in dir(value) if not name.startswith("_")}


@pytest.mark.parametrize("module", MODULES)
def test_every_public_name_and_parameter_is_there(module):
    theirs, ours = (importlib.import_module(name + module) for name in ("tokenizers", "brisktok"))
    classes = {name: value for name, value in vars(theirs).items() if inspect.isclass(value)}
    for name, cls in classes.items():
        if not cls.__module__.startswith("tokenizers"):
            continue
        internal = {"consecutive_chars_to_html", "unk_token_regex"}
        assert public(cls) - internal <= public(getattr(ours, name)), name
        for method in public(cls) - internal:
            if inspect.isroutine(getattr(cls, method)) and (module, method) not in MISDOCUMENTED:
                expected, actual = (
                    parameters(getattr(c, method)) for c in (cls, getattr(ours, name))
                )
                assert actual[: len(expected)] == expected, (name, method)


def parameters(function):
    found = inspect.signature(function).parameters.values()
    defaults = {each.name: each.default for each in found if each.name != "self"}
    # Where the reference has a list as a default, a tuple does as well.
    return [(name, [*each] if isinstance(each, tuple) else each) for name, each in defaults.items()]


def test_install_gives_brisktok_under_every_name():
    code = """
import brisktok, importlib.metadata, importlib.util
brisktok.install()
brisktok.install()
import tokenizers, tokenizers.pre_tokenizers as pre_tokenizers, tokenizers.trainers
from tokenizers.implementations.base_tokenizer import BaseTokenizer
from tokenizers.tokenizers import Encoding
assert tokenizers.Tokenizer is brisktok.Tokenizer and Encoding is brisktok.Encoding
assert pre_tokenizers is brisktok.pre_tokenizers
assert BaseTokenizer is brisktok.implementations.BaseTokenizer
assert importlib.util.find_spec("tokenizers")
print(tokenizers.__version__, importlib.metadata.version("tokenizers"))
"""
    assert python("-c", code) == "0.23.3 0.23.3"


def test_class_names_say_tokenizers_and_not_transformers():
    """chonkie picks its adapter by these words."""
    for name in brisktok.tokenizers.__all__:
        cls = getattr(brisktok.tokenizers, name)
        assert "tokenizers" in str(cls) and "transformers" not in str(cls)
        assert pickle.loads(pickle.dumps(cls)) is cls
    assert brisktok.tokenizers.Tokenizer is brisktok.Tokenizer


def test_ctrl_c_in_the_first_array_call():
    code = """
import _thread, brisktok
tok = brisktok.Tokenizer(brisktok.models.BPE())
try:
    # No Python code runs between the interrupt and the array.
    tok.count(filter(None, map(_thread.interrupt_main, [2])))
except BaseException as error:
    print(type(error).__name__, tok.count(["a"]))
"""
    assert python("-c", code) == "KeyboardInterrupt [0]"


def test_importing_alone_changes_nothing_and_a_late_install_says_what_to_do():
    output = python("-c", "import brisktok, tokenizers; brisktok.install()")
    assert "RuntimeError" in output
    assert all(remedy in output for remedy in ("before importing", "brisktok run", "accelerate"))


def test_the_reference_s_pickles_open(tmp_path):
    tokenizer = small_bert(tokenizers)
    sequence = tokenizers.pre_tokenizers.Sequence([tokenizers.pre_tokenizers.Split("a", "removed")])
    values = [tokenizer, tokenizer.model, tokenizer.post_processor, sequence, tokenizer.encode("a")]
    values.append(tokenizers.AddedToken("x", rstrip=True))
    (tmp_path / "old.pickle").write_bytes(pickle.dumps(values))
    code = "import brisktok, pickle; brisktok.install(); "
    code += "print(ascii(pickle.load(open('old.pickle', 'rb'))))"
    assert python("-c", code, cwd=tmp_path) == ascii(values)


PROGRAM = """
import multiprocessing, sys

def library(_=None):
    from tokenizers.models import BPE
    return BPE.__module__

if __name__ == "__main__":
    import neighbour
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(library(), *pool.map(library, [0]), *sys.argv[1:])
    sys.exit(7)
"""


@pytest.mark.parametrize("program", [["program.py"], ["-m", "program"]])
def test_run_switches_a_program_and_its_workers(tmp_path, program):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "extra").mkdir()
    (tmp_path / "extra" / "neighbour.py").touch()
    search_path = os.pathsep.join([str(tmp_path / "extra"), os.environ.get("PYTHONPATH", "")])
    run = subprocess.run(
        [sys.executable, "-m", "brisktok", "run", *program, "--help", "--", "-m"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": search_path},
        capture_output=True,
        text=True,
    )
    assert (run.stdout, run.returncode) == ("brisktok.models brisktok.models --help -- -m\n", 7)
