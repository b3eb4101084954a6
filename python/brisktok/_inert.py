"""Text from files and users, made safe to print."""

from __future__ import annotations


def inert(text: str) -> str:
    """Spells out what a terminal would obey or hide: escape codes, line breaks, bidi controls."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
