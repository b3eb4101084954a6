"""Writing a tokenizer in another runtime's format."""

import warnings

from . import _native
from ._files import StrPath
from ._tokenizer import Tokenizer


class LossyExportError(ValueError):
    """The runtime would give other ids or text than the tokenizer. `losses` says where."""

    def __init__(self, message: str, losses: list[str] | None = None) -> None:
        super().__init__(message)
        self.losses = losses or []


def export(
    tokenizer: Tokenizer,
    path: StrPath,
    format: str | None = None,
    *,
    compat: str | None = None,
    allow_lossy: bool = False,
) -> list[str]:
    """Writes `tokenizer` to a file or into a folder, and returns what was lost.

    `format` is json, gguf, mtok, mnn-txt, tiktoken, sentencepiece or vocab. Without it, the file's
    extension says, or else it is json. With json, `compat` names the oldest release of `tokenizers`
    that must read the file, such as "0.15". If anything would be lost, `LossyExportError` is raised
    and nothing is written, unless `allow_lossy` is set. A GGUF model or a config that is already
    there keeps all but its tokenizer.
    """
    format = format or _native.format_for(path) or "json"
    converted = convert(tokenizer, path, format, compat)
    if not allow_lossy:
        refuse_losses(converted, format, "allow_lossy=True")
    converted.save()
    for requirement in converted.requirements:
        warnings.warn(requirement, stacklevel=2)
    return converted.losses


def convert(tokenizer: Tokenizer, path: StrPath, format: str, compat: str | None) -> _native.Export:
    if not isinstance(tokenizer, Tokenizer):
        raise TypeError(
            f"export takes a brisktok.Tokenizer, not {type(tokenizer).__name__}; "
            "get one with brisktok.load"
        )
    return _native.Export(tokenizer._frozen(), path, format, compat)


def refuse_losses(converted: _native.Export, format: str, option: str) -> None:
    if losses := converted.losses:
        listed = "".join(f"  - {loss}\n" for loss in losses)
        raise LossyExportError(
            f"{format} can't hold this tokenizer exactly:\n{listed}"
            f"Nothing was written. Choose another format, or accept these losses with {option}.",
            losses,
        )
