"""What the extension asks of Python when a conversation holds more than JSON's types."""

from __future__ import annotations

import dataclasses
import datetime
import decimal
import enum
import inspect
import numbers
import sys
import uuid
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from .schema import tool_schema

# An array of more numbers than this is an image or a sound, and too large to copy for nothing.
_MOST_NUMBERS = 65_536


def tool_schemas(tools: Any) -> list[Any]:
    if isinstance(tools, str | Mapping) or not isinstance(tools, Iterable):
        raise TypeError(f"tools must be a list, not {type(tools).__name__}")
    return [_schema(tool) for tool in tools]


def _schema(tool: Any) -> Any:
    if inspect.isroutine(tool):
        return tool_schema(tool)
    if not isinstance(schema := plain(tool), dict):
        raise TypeError(f"a tool is a JSON schema or a function, not {type(tool).__name__}")
    return schema


def plain(value: Any) -> Any:
    """One step towards JSON's types, or `...` for what has no text.

    As in transformers, an object that isn't data becomes its type's name, so a template can call
    none of its methods.
    """
    if isinstance(value, Mapping):
        return dict(value.items())
    if isinstance(value, tuple):
        return tuple(value)
    if isinstance(value, type):
        return "<type>"
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    # Pydantic, as API clients return it, then Arrow's arrays and scalars, and Polars' series.
    for method in ("model_dump", "to_pylist", "as_py", "to_list"):
        if callable(convert := getattr(value, method, None)):
            return convert()
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.ndarray | numpy.generic):
        return _of_numpy(value)
    if (pandas := sys.modules.get("pandas")) and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, decimal.Decimal | numbers.Real):
        return float(value)
    if isinstance(value, Sequence | Set) and not isinstance(value, str | bytes | bytearray):
        # A set's own order changes from run to run.
        return sorted(value, key=repr) if isinstance(value, set | frozenset) else list(value)
    return f"<{type(value).__name__}>"


def _of_numpy(value: Any) -> Any:
    if names := value.dtype.names:
        return list(value) if value.ndim else {name: value[name] for name in names}
    if value.dtype.kind in "biuf" and value.size > _MOST_NUMBERS:
        return ...
    return str(value) if value.dtype.kind == "M" and not value.ndim else value.tolist()
