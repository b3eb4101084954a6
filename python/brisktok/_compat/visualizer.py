"""A text as HTML, with its tokens shaded."""

import importlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from html import escape
from itertools import groupby
from typing import Any

from .._tokenizer import Tokenizer

_STYLE = """
.tokenized-text { white-space: pre-wrap; line-height: 2.2 }
.tokenized-text .even-token { background: #8883 }
.tokenized-text .odd-token { background: #48f4 }
.tokenized-text .multi-token { text-decoration: underline dotted }
.tokenized-text .annotation { border-bottom: 2px solid }
.tokenized-text .annotation::after { content: attr(data-label); font-size: 70% }
"""


@dataclass
class Annotation:
    """A label for the characters from `start` to `end`."""

    start: int
    end: int
    label: str


class EncodingVisualizer:
    """Call it with a text. `annotation_converter` turns your own labels into `Annotation`s."""

    def __init__(
        self,
        tokenizer: Tokenizer,
        default_to_notebook: bool = True,
        annotation_converter: Callable[[Any], Annotation] | None = None,
    ) -> None:
        self.tokenizer = tokenizer
        self.default_to_notebook = default_to_notebook
        self._convert = annotation_converter

    def __call__(
        self,
        text: str,
        annotations: Iterable[Any] | None = None,
        default_to_notebook: bool | None = None,
    ) -> str | None:
        """Shows the page in the notebook, or else returns it."""
        labels = [self._convert(each) if self._convert else each for each in annotations or ()]
        body = f'<div class="tokenized-text" dir="auto">{self._body(text, labels)}</div>'
        page = f"<html><head><style>{_STYLE}</style></head><body>{body}</body></html>"
        if not (self.default_to_notebook if default_to_notebook is None else default_to_notebook):
            return page
        try:
            notebook = importlib.import_module("IPython.display")
        except ImportError as error:
            message = "showing the page needs IPython; pass default_to_notebook=False to get HTML"
            raise ImportError(message) from error
        notebook.display(notebook.HTML(page))
        return None

    @staticmethod
    def calculate_label_colors(annotations: Iterable[Annotation]) -> dict[str, str]:
        """A CSS colour for each label."""
        labels = sorted({annotation.label for annotation in annotations})
        return {label: f"hsl({360 * i // len(labels)},60%,40%)" for i, label in enumerate(labels)}

    def _body(self, text: str, annotations: list[Annotation]) -> str:
        encoding = self.tokenizer.encode(text)
        names = encoding.tokens
        tokens_at: list[list[int]] = [[] for _ in text]
        for token, span in enumerate(encoding.offsets):
            for covering in tokens_at[slice(*span)]:
                covering.append(token)
        annotation_at = {
            place: annotation
            for annotation in annotations
            for place in range(len(text))[annotation.start : annotation.end]
        }
        colors = self.calculate_label_colors(annotations)
        parts = []
        for annotation, stretch in groupby(range(len(text)), annotation_at.get):
            inner = "".join(
                _token_span("".join(text[place] for place in places), tokens, names)
                for tokens, places in groupby(stretch, lambda place: tokens_at[place])
            )
            if annotation is not None:
                label = annotation.label
                style = f'style="color:{colors[label]}" data-label="{escape(str(label))}"'
                inner = f'<span class="annotation" {style}>{inner}</span>'
            parts.append(inner)
        return "".join(parts)


def _token_span(text: str, tokens: list[int], names: list[str]) -> str:
    if not tokens:
        return f'<span class="non-token">{escape(text)}</span>'
    classes = f"token {'odd' if tokens[0] % 2 else 'even'}-token"
    if len(tokens) > 1:
        classes += " multi-token"
    title = escape(" ".join(names[token] for token in tokens))
    return f'<span class="{classes}" title="{title}">{escape(text)}</span>'
