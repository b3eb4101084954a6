"""A text's tokens in colour, for terminals, pages and notebooks."""

from __future__ import annotations

import codecs
import dataclasses
import html
import shutil
import unicodedata
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from . import _native
from ._printing import inert, plural

if TYPE_CHECKING:
    from . import Tokenizer

# Pale enough for black text, whatever the theme: an xterm colour and its CSS twin.
_COLOURS = (
    (153, "#afd7ff"),
    (223, "#ffd7af"),
    (157, "#afffaf"),
    (218, "#ffafd7"),
    (229, "#ffffaf"),
)
_SPECIAL = (250, "#bcbcbc")
# In a conversation, colour tells only whether a token is trained on.
_TRAINED = ((157, "#afffaf"), (120, "#87ff87"))
_UNTRAINED = ((254, "#e4e4e4"), (252, "#d0d0d0"))
_UNDERLINE = ";border-bottom:3px solid #080"


@dataclasses.dataclass(frozen=True)
class _Cell:
    """One token, or the few that share the bytes of a character."""

    label: str
    ids: str
    tokens: str
    colour: tuple[int, str]
    ends_line: bool
    is_trained: bool


class TokenView:
    """Tokens above their ids. Print it, or leave it as the value of a notebook cell."""

    def __init__(self, cells: list[_Cell], summary: str) -> None:
        self._cells = cells
        self._summary = summary

    def __repr__(self) -> str:
        return self.text()

    def text(self, *, color: bool = False, width: int | None = None) -> str:
        """Lines for a terminal, by default as wide as the present one."""
        lines = []
        for row in self._rows(width or shutil.get_terminal_size().columns):
            labels = []
            ids = []
            for cell in row:
                label = f"\x1b[38;5;16;48;5;{cell.colour[0]}m{cell.label}\x1b[0m"
                padding = " " * (_width(cell) - _columns(cell.label))
                labels.append((label if color else cell.label) + padding)
                ids.append(cell.ids.ljust(_width(cell)))
            lines += [" ".join(labels).rstrip(), " ".join(ids).rstrip()]
            if any(cell.is_trained for cell in row):
                marks = (("^" if cell.is_trained else " ") * _width(cell) for cell in row)
                lines.append(" ".join(marks).rstrip())
            lines.append("")
        return "\n".join([*lines, self._summary])

    def html(self) -> str:
        """A whole page, with no scripts and nothing to fetch."""
        return (
            '<!doctype html>\n<html>\n<head>\n<meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width">\n'
            '<meta name="color-scheme" content="light dark">\n'
            f"<title>{self._summary}</title>\n</head>\n<body>\n{self._repr_html_()}\n</body>\n</html>\n"
        )

    def _repr_html_(self) -> str:
        # Styles are inline, as notebooks drop style sheets. The classes turn off their MathJax,
        # which would typeset whatever stands between two dollar signs.
        cells = "".join(
            f'<span title="{html.escape(cell.tokens)}" style="display:inline-flex;'
            'flex-direction:column;align-items:center;margin:0 2px 8px 0;vertical-align:top">'
            f'<bdi style="background:{cell.colour[1]};color:#000;padding:0 3px;border-radius:3px;'
            f'overflow-wrap:anywhere{_UNDERLINE * cell.is_trained}">{html.escape(cell.label)}</bdi>'
            f'<small style="opacity:.7;padding:0 2px">{cell.ids}</small></span>'
            + ("<br>" if cell.ends_line else "")
            for cell in self._cells
        )
        return (
            '<div class="tex2jax_ignore mathjax_ignore" dir="ltr" '
            f'style="font:15px/1.5 ui-monospace,monospace">{cells}<p>{self._summary}</p></div>'
        )

    def _rows(self, width: int) -> Iterator[list[_Cell]]:
        row: list[_Cell] = []
        used = 0
        for cell in self._cells:
            if row and (row[-1].ends_line or used + _width(cell) > width):
                yield row
                row = []
                used = 0
            row.append(cell)
            used += _width(cell) + 1
        if row:
            yield row


def show(tokenizer: Tokenizer, text: str, *, add_special_tokens: bool = True) -> TokenView:
    """All the tokens of `text`, without truncation or padding."""
    batch = tokenizer.encode_flat([text], add_special_tokens=add_special_tokens, truncation=False)
    ids: list[int] = batch.ids.tolist()
    summary = f"{plural(len(ids), 'token')}, {plural(len(text), 'character')}"
    return TokenView(_cells(tokenizer, ids), summary)


def show_chat(tokenizer: Tokenizer, conversation: Any) -> TokenView:
    """A conversation's tokens, with those that a fine-tune would be trained on marked."""
    batch = tokenizer.encode_chat([conversation])
    ids: list[int] = batch.ids.tolist()
    summary = (
        f"{plural(len(ids), 'token')}, of which {batch.assistant.sum():,} trained (underlined)"
    )
    return TokenView(_cells(tokenizer, ids, batch.assistant.tolist()), summary)


def _cells(tokenizer: Tokenizer, ids: list[int], trained: Sequence[bool] = ()) -> list[_Cell]:
    added = tokenizer.get_added_tokens_decoder()
    cells: list[_Cell] = []
    end = 0
    for group, label in _characters(ids, _native.token_bytes(tokenizer, ids)):
        end += len(group)
        is_trained = any(trained[end - len(group) : end])
        colours: Sequence[tuple[int, str]] = _COLOURS
        if trained:
            colours = _TRAINED if is_trained else _UNTRAINED
        elif group[0] in added and added[group[0]].special:
            colours = [_SPECIAL]
        cells.append(
            _Cell(
                label=_visible(label),
                ids="+".join(map(str, group)),
                tokens=inert(" ".join(tokenizer.id_to_token(id_) or "" for id_ in group)),
                colour=colours[len(cells) % len(colours)],
                ends_line=label.endswith("\n"),
                is_trained=is_trained,
            )
        )
    return cells


def _characters(ids: list[int], spellings: list[bytes]) -> Iterator[tuple[list[int], str]]:
    """Joins tokens until their bytes are whole characters."""
    decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
    group = []
    label = ""
    for place, (id_, spelling) in enumerate(zip(ids, spellings, strict=True), 1):
        group.append(id_)
        label += decoder.decode(spelling, final=place == len(ids))
        if not decoder.getstate()[0]:
            yield group, label
            group = []
            label = ""


def _visible(label: str) -> str:
    label = inert(label).replace(" ", "·")
    # A leading mark would otherwise sit on the previous token.
    return "◌" + label if label and unicodedata.category(label[0])[0] == "M" else label


def _columns(text: str) -> int:
    spacing = (char for char in text if unicodedata.category(char) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)


def _width(cell: _Cell) -> int:
    return max(_columns(cell.label), len(cell.ids))
