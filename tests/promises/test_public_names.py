"""Programs that follow a release's docs keep working.

What `tokenizers` has is checked against it. Our own documented names are pinned with their
parameters: before a release, run `python -m tests.promises.test_public_names` to add the new ones.
"""

import importlib
import inspect
import re
from pathlib import Path

import brisktok
import brisktok.corpus
import brisktok.tools
from brisktok.cli import main
from tests.support import ROOT

PINNED = Path(__file__).with_name("public_names.txt")
MODULES = ("decoders", "implementations", "models", "normalizers", "pre_tokenizers", "processors")
MODULES += ("tools", "trainers")


def parameters(function):
    """Each one as it is written, with a `*` before those that are keywords only."""
    # Python 3.10 would show a base class's `__new__`.
    if inspect.isclass(function) and inspect.isfunction(function.__init__):
        function = function.__init__
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    bare = [each.replace(annotation=each.empty) for each in found if each.name != "self"]
    return [each for each in str(inspect.Signature(bare))[1:-1].split(", ") if each]


def members(package, modules):
    """The package's public classes, their members, and its functions, by dotted name."""
    for prefix in ("", *(f".{module}" for module in modules)):
        module = importlib.import_module(package + prefix)
        for name, value in vars(module).items():
            home = getattr(value, "__module__", None) or ""
            if name.startswith("_") or not home.startswith(package):
                continue
            yield f"brisktok{prefix}.{name}", value
            for member in dir(value) if inspect.isclass(value) else ():
                if not member.startswith("_"):
                    yield f"brisktok{prefix}.{name}.{member}", getattr(value, member, None)


def ours():
    found = dict(members("brisktok", (*MODULES, "corpus")))
    for name, command in main.commands.items():
        flags = (flag for each in command.params for flag in each.opts + each.secondary_opts)
        found |= {f"brisktok {name} {flag}": None for flag in flags if flag.startswith("-")}
    return found


def test_every_name_of_the_reference_is_here():
    missing = dict(members("tokenizers", MODULES)).keys() - ours().keys()
    # The visualizer's markup is our own, and these two are parts of the reference's.
    markup = "unk_token_regex", "consecutive_chars_to_html"
    assert missing == {f"brisktok.tools.EncodingVisualizer.{name}" for name in markup}


def test_the_references_inner_modules_import():
    for name in "implementations.base_tokenizer", "implementations.byte_level_bpe":
        assert importlib.import_module(f"brisktok.{name}").Tokenizer is brisktok.Tokenizer
    assert brisktok.tools.visualizer.Annotation is brisktok.tools.Annotation


def test_pinned_names_still_take_their_arguments():
    found = ours()
    for line in PINNED.read_text("utf-8").splitlines():
        name, _, listed = line.removesuffix(")").partition("(")
        assert name in found, "released programs may rely on it"
        if listed:
            old, new = listed.split(", "), parameters(found[name])
            by_position = [each for each in old[: [*old, "*"].index("*")] if "**" not in each]
            assert new[: len(by_position)] == by_position, name
            assert set(old) <= set(new), name


def pins():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    code = re.findall(r"```.*?```|`.*?`", "".join(page.read_text("utf-8") for page in pages), re.S)
    documented = set(re.findall(r"[\w-]+", " ".join(code)))
    # A class may be imported into several modules, so only its own name counts.
    in_any_module = re.compile(r"^brisktok\.([a-z_]+\.)?")
    inherited = {in_any_module.sub("", name) for name, _ in members("tokenizers", MODULES)}
    for name, value in ours().items():
        is_our_own = in_any_module.sub("", name) not in inherited
        if is_our_own and set(re.split(r"[. ]", name)) <= documented:
            listed = ", ".join(parameters(value)) if callable(value) else ""
            yield f"{name}({listed})" if listed else name


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in sorted(pins())), "utf-8")
