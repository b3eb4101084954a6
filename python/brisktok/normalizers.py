"""Normalizers, which rewrite the text before it is cut into words."""

from __future__ import annotations

import base64
from typing import Any

from . import _checks, _component, _settings
from ._compat import normalized as _normalized
from ._compat.normalized import NormalizedString


class Normalizer(_component.Stage, slot="normalizer"):
    """The base class of normalizers."""

    @staticmethod
    def custom(normalizer: Any) -> Normalizer:
        """Wraps an object whose `normalize(text)` edits a `NormalizedString` in place."""

        def run(sequence: str) -> tuple[str, _normalized.Sources]:
            text = NormalizedString(sequence)
            _normalized.lend(text, normalizer.normalize)
            return text.normalized, text._sources(0, len(sequence))

        custom: Normalizer = Normalizer._custom(run)
        return custom

    def normalize(self, normalized: NormalizedString) -> None:
        """Edits `normalized` in place."""
        if not isinstance(normalized, NormalizedString):
            raise _checks.wrong_type("normalized", "a NormalizedString", normalized)
        normalized._run(self._handle)

    def normalize_str(self, sequence: str) -> str:
        return self._handle.normalize_str(sequence)


class NFC(Normalizer):
    """Unicode canonical composition."""


class NFD(Normalizer):
    """Unicode canonical decomposition."""


class NFKC(Normalizer):
    """Unicode compatibility composition."""


class NFKD(Normalizer):
    """Unicode compatibility decomposition."""


class Lowercase(Normalizer):
    """Lowercases each character by itself."""


class StripAccents(Normalizer):
    """Removes combining marks. Put a decomposition before it."""


class Nmt(Normalizer):
    """SentencePiece's clean-up of control characters and unusual spaces."""


class ByteLevel(Normalizer):
    """Spells each UTF-8 byte as one printable character."""


class BertNormalizer(Normalizer):
    """BERT's clean-up. `strip_accents=None` follows `lowercase`."""

    clean_text = _component.Setting[bool](_checks.flag)
    handle_chinese_chars = _component.Setting[bool](_checks.flag)
    strip_accents = _component.Setting[bool | None](_checks.optional(_checks.flag))
    lowercase = _component.Setting[bool](_checks.flag)

    def __init__(
        self,
        clean_text: bool = True,
        handle_chinese_chars: bool = True,
        strip_accents: bool | None = None,
        lowercase: bool = True,
    ) -> None:
        self._configure(
            clean_text=clean_text,
            handle_chinese_chars=handle_chinese_chars,
            strip_accents=strip_accents,
            lowercase=lowercase,
        )


class Strip(Normalizer):
    """Removes whitespace from the ends."""

    left = _component.Setting[bool](_checks.flag, key="strip_left")
    right = _component.Setting[bool](_checks.flag, key="strip_right")

    def __init__(self, left: bool = True, right: bool = True) -> None:
        self._configure(left=left, right=right)


class Prepend(Normalizer):
    """Puts a string in front of any text that isn't empty."""

    prepend = _component.Setting[str](_checks.text)

    def __init__(self, prepend: str = "▁") -> None:
        self._configure(prepend=prepend)


class Replace(_settings.ReplaceSettings, Normalizer):
    """Replaces each match of a pattern."""


class Precompiled(Normalizer):
    """Applies the character map of a SentencePiece model."""

    def __init__(self, precompiled_charsmap: bytes) -> None:
        if not isinstance(precompiled_charsmap, bytes | bytearray | list):
            raise _checks.wrong_type("precompiled_charsmap", "bytes", precompiled_charsmap)
        encoded = base64.b64encode(bytes(precompiled_charsmap)).decode()
        self._configure({"precompiled_charsmap": encoded})


class Sequence(_component.Steps[Normalizer], Normalizer):
    """Runs normalizers in order."""

    def __init__(self, normalizers: list[Normalizer]) -> None:
        self._share("normalizers", normalizers)

    def __bool__(self) -> bool:
        return len(self) > 0


NORMALIZERS = {"nfc": NFC, "nfd": NFD, "nfkc": NFKC, "nfkd": NFKD}


def unicode_normalizer_from_str(normalizer: str) -> Normalizer:
    return NORMALIZERS[_checks.one_of(*NORMALIZERS)("the Unicode normalizer", normalizer)]()
