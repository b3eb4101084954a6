"""The rows of a table of conversations as JSON Lines, so that one reader gives them meaning."""

import json
from collections.abc import Callable
from typing import Any

from ._records import Block
from ._settings import require


def json_rows(columns: dict[str, Any], field: str) -> Block:
    """`columns` has Arrow columns of one length, by the names that the records will have."""
    values = [map(_converter(column.type), column.to_pylist()) for column in columns.values()]
    encode = json.JSONEncoder(ensure_ascii=False).encode
    lines = (encode(dict(zip(columns, row, strict=True))) for row in zip(*values, strict=True))
    data = ("\n".join(lines) + "\n").encode("utf-8", "surrogatepass")
    return Block(data, len(data), "\n", field)


def _converter(kind: Any) -> Callable[[Any], Any]:
    """From what pyarrow gives for a type to what was written into the table."""
    types = require("pyarrow", "arrow").types
    if getattr(kind, "extension_name", None) == "arrow.json":
        return lambda value: value and json.loads(value)
    if types.is_struct(kind):
        fields = {field.name: _converter(field.type) for field in kind}
        # A column has the keys of all its rows, and gives the others' as null.
        return lambda value: (
            value
            and {
                name: convert(value[name])
                for name, convert in fields.items()
                if value[name] is not None or (name == "content" and "role" in fields)
            }
        )
    if types.is_map(kind):
        item = _converter(kind.item_type)
        return lambda pairs: None if pairs is None else {key: item(value) for key, value in pairs}
    if types.is_nested(kind):
        item = _converter(kind.value_type)
        return lambda items: items and list(map(item, items))
    return lambda value: value
