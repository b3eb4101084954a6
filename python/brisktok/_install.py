"""Standing in for the `tokenizers` package, and for the engine of `tiktoken`."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec

from . import _tiktoken
from ._transformers import patches

# The release of `tokenizers` whose API this is. Callers compare it to choose their code paths.
API_VERSION = "0.23.3"

_SUBMODULES = (
    "decoders",
    "implementations",
    "implementations.base_tokenizer",
    "implementations.bert_wordpiece",
    "implementations.byte_level_bpe",
    "implementations.char_level_bpe",
    "implementations.sentencepiece_bpe",
    "implementations.sentencepiece_unigram",
    "models",
    "normalizers",
    "pre_tokenizers",
    "processors",
    "tools",
    "tools.visualizer",
    "trainers",
)


def install(*libraries: str) -> None:
    """Switches "tokenizers", "tiktoken" or both to brisktok, in this process and its forks.

    With no name it is `tokenizers`, and that must come before anything imports it, as transformers
    does. A second call does nothing.
    """
    installers = {"tokenizers": _install_tokenizers, "tiktoken": _tiktoken.install}
    for name in libraries:
        if not isinstance(name, str) or name not in installers:
            raise ValueError(f'install takes "tokenizers" and "tiktoken", not {name!r}')
    for name, switch in installers.items():
        if name in (libraries or ["tokenizers"]):
            switch()


def _install_tokenizers() -> None:
    brisktok = sys.modules["brisktok"]
    if (present := sys.modules.get("tokenizers")) is not None:
        if getattr(present, "Tokenizer", None) is brisktok.Tokenizer:
            return
        raise RuntimeError(
            "brisktok.install() came too late: the tokenizers package is imported already. Call it "
            "before importing transformers or tokenizers, or start the program with "
            "`brisktok run`. To switch a loaded transformers tokenizer, use brisktok.accelerate."
        )
    # A module of its own, because it has to report another version than brisktok does.
    package = module_from_spec(ModuleSpec("tokenizers", None, is_package=True))
    vars(package).update({name: getattr(brisktok, name) for name in brisktok.__all__})
    vars(package).update(__version__=API_VERSION, __file__=brisktok.__file__, tokenizers=package)
    for name in _SUBMODULES:
        module = sys.modules[f"tokenizers.{name}"] = importlib.import_module(f"brisktok.{name}")
        if "." not in name:
            setattr(package, name, module)
    sys.modules["tokenizers"] = sys.modules["tokenizers.tokenizers"] = package
    patches.apply_on_import()
