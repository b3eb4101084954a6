"""The options that decide a job's output, and the error that jobs raise."""

import importlib
from dataclasses import dataclass
from typing import Any

FORMATS = ("npy", "megatron", "parquet")
INPUT_FORMATS = ("jsonl", "text", "csv", "parquet", "arrow")
DOCUMENT_PER = ("file", "line")
ON_ERROR = ("stop", "skip")
SHARD_TOKENS = 1 << 28
UNIT_BYTES = 1 << 29
#: Of the manifest.
VERSION = 2


class CorpusError(ValueError):
    """A bad record, input, option or output folder. The message gives the place and the remedy."""


@dataclass(frozen=True)
class Settings:
    """Everything but the tokenizer and the inputs that the bytes of the output depend on."""

    input_format: str | None = None
    field: str = "text"
    document_per: str = "file"
    separator: str | None = None
    on_error: str = "stop"
    add_special_tokens: bool = False
    split_special_tokens: bool = True
    eos_id: int | None = None
    chat: bool = False
    format: str = "npy"
    shard_tokens: int = SHARD_TOKENS
    unit_bytes: int = UNIT_BYTES
    version: int = VERSION

    def __post_init__(self) -> None:
        for name, choices in [
            ("format", FORMATS),
            ("input_format", (*INPUT_FORMATS, None)),
            ("document_per", DOCUMENT_PER),
            ("on_error", ON_ERROR),
        ]:
            if (value := getattr(self, name)) not in choices:
                raise CorpusError(f"{name} is {value!r}, but must be one of {choices}")
        for name in ("shard_tokens", "unit_bytes"):
            if not isinstance(value := getattr(self, name), int) or not 0 < value < 1 << 62:
                raise CorpusError(f"{name} is {value!r}, but must be an integer from 1 to 2**62")
        if self.separator == "":
            raise CorpusError("the separator is empty")
        if self.separator is not None and self.document_per == "line":
            raise CorpusError("give either a separator or a document per line, not both")
        if self.chat and (self.eos_id is not None or self.add_special_tokens):
            raise CorpusError(
                "the chat template writes every special token: leave out --eos and --special-tokens"
            )


def require(module: str, extra: str) -> Any:
    """Imports a package that only some jobs need."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise CorpusError(f"this job needs {module}: install brisktok[{extra}] ({error})") from None
