"""What a model's files say about using its tokenizer."""

from dataclasses import dataclass, field
from typing import Literal

_ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")


@dataclass(frozen=True)
class Metadata:
    """Facts that don't change how text is encoded. What no file gave is None or empty.

    To change one, assign `dataclasses.replace(tok.metadata, eos_token=...)` to `tok.metadata`.
    """

    bos_token: str | None = None
    eos_token: str | None = None
    pad_token: str | None = None
    unk_token: str | None = None
    sep_token: str | None = None
    cls_token: str | None = None
    mask_token: str | None = None
    special_ids: list[int] = field(default_factory=list)
    prefix_ids: list[int] = field(default_factory=list)
    stop_ids: list[int] = field(default_factory=list)
    max_length: int | None = None
    clean_up_tokenization_spaces: bool | None = None
    chat_templates: dict[str, str] = field(default_factory=dict, repr=False)
    extra_tokens: dict[str, str] = field(default_factory=dict)
    padding_side: Literal["left", "right"] | None = None
    truncation_side: Literal["left", "right"] | None = None
    max_seq_length: int | None = None

    @property
    def chat_template(self) -> str | None:
        """The default chat template's source."""
        return self.chat_templates.get("default")

    @property
    def special_tokens(self) -> dict[str, str]:
        """Every token that has a role, under names such as "bos_token" and "image_token"."""
        named = {f"{role}_token": getattr(self, f"{role}_token") for role in _ROLES}
        return {name: text for name, text in named.items() if text is not None} | self.extra_tokens
