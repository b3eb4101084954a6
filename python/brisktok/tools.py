"""Tools for looking at what a tokenizer does."""

from . import _compat
from ._compat import visualizer
from ._compat.visualizer import Annotation, EncodingVisualizer

__all__ = ["Annotation", "EncodingVisualizer"]

_compat.publish(visualizer, f"{__name__}.visualizer")
