"""Programs written against a release keep working, so nothing public may go or change.

After adding something public, run `python -m tests.promises.test_public_names` to pin it.
"""

import importlib
import inspect
import pkgutil
from pathlib import Path

import brisktok
import brisktok.corpus
import brisktok.tools
from brisktok.cli import main

PINNED = Path(__file__).with_name("public_names.txt")


def home(value):
    return getattr(value, "__module__", None) or ""


def is_ours(value):
    return home(value).startswith("brisktok")


def signature(function):
    # Python 3.10 would show a base class's `__new__`.
    if inspect.isclass(function) and inspect.isfunction(function.__init__):
        function = function.__init__
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return ""
    bare = [each.replace(annotation=inspect.Parameter.empty) for each in parameters]
    return str(inspect.Signature([each for each in bare if each.name != "self"]))


def describe(name, value):
    if inspect.ismodule(value):
        defined = (key for key, each in vars(value).items() if home(each) == value.__name__)
        own = [key for key in defined if not key.startswith("_")]
        for member in getattr(value, "__all__", own):
            yield from describe(f"{name}.{member}", getattr(value, member))
    elif not is_ours(value):
        yield name
    elif inspect.isclass(value):
        yield name + (
            ""
            if issubclass(value, BaseException) or hasattr(value, "__members__")
            else signature(value)
        )
        ours = [base for base in value.__mro__ if is_ours(base)]
        for member in {key for base in ours for key in vars(base) if not key.startswith("_")}:
            found = getattr(value, member, None)
            yield f"{name}.{member}{signature(found) if inspect.isroutine(found) else ''}"
    else:
        yield name + signature(value)


def public_names():
    yield from describe("brisktok", brisktok)
    yield from describe("brisktok.corpus", brisktok.corpus)
    yield from describe("brisktok.tools", brisktok.tools)
    for name, command in main.commands.items():
        for parameter in command.params:
            yield from (
                f"brisktok {name} {flag}" for flag in parameter.opts + parameter.secondary_opts
            )


def test_the_public_names_and_signatures_are_those_pinned():
    pinned, found = set(PINNED.read_text("utf-8").splitlines()), set(public_names())
    assert not pinned - found, "released programs may rely on these"
    assert not found - pinned, "these are promised for good: pin them, or make them private"


def test_public_modules_hold_no_helper():
    names = [each.name for each in pkgutil.walk_packages(brisktok.__path__, "brisktok.")]
    modules = [brisktok, *(importlib.import_module(name) for name in names if "._" not in name)]
    pinned = {
        line.partition("(")[0].rpartition(".")[2] for line in PINNED.read_text("utf-8").splitlines()
    }
    for module in modules:
        held = {name for name, value in vars(module).items() if name[0] != "_" and is_ours(value)}
        assert held - pinned <= set(getattr(module, "__all__", ())), module


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in sorted(set(public_names()))), "utf-8")
