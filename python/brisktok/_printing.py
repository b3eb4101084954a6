"""Text for people to read. What comes from files and users is first made safe to print."""

import re


def inert(text: str) -> str:
    """For a label: spells out all that a terminal would obey or hide, line breaks included."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def printable(text: str) -> str:
    """For running text: spells out control characters only, and keeps tabs and line feeds."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: inert(match[0]), text)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
