"""A Python function as a tool: the JSON schema that chat templates expect."""

from __future__ import annotations

import enum
import inspect
import json
import re
import types
import typing
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

Schema = dict[str, Any]

_JSON_TYPES: dict[Any, str] = {
    int: "integer",
    float: "number",
    str: "string",
    bool: "boolean",
    type(None): "null",
    list: "array",
    tuple: "array",
    dict: "object",
}
_MEDIA_TYPES = {"PIL.Image.Image": "image", "torch.Tensor": "audio"}


def tool_schema(function: Callable[..., Any]) -> Schema:
    """Describes a function that has type hints and a Google-style docstring."""
    try:
        return {"type": "function", "function": _describe(function)}
    except ValueError as error:
        raise ValueError(
            f"tool {function.__name__}: {error}; fix that, or pass the tool as a JSON schema"
        ) from None


def _describe(function: Callable[..., Any]) -> Schema:
    summary, arguments, returns = _sections(inspect.getdoc(function) or "")
    hints = typing.get_type_hints(function)
    properties = {}
    required = []
    for place, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        if name not in hints:
            if place == 0 and name in ("self", "cls"):
                continue
            raise ValueError(f"the argument {name} has no type hint")
        if name not in arguments:
            raise ValueError(f"the docstring's Args section doesn't describe {name}")
        properties[name] = _of_hint(hints[name]) | _of_description(arguments[name])
        if parameter.default is parameter.empty:
            required.append(name)

    parameters: Schema = {"type": "object", "properties": properties}
    if required:
        parameters["required"] = required
    described = {"name": function.__name__, "description": summary, "parameters": parameters}
    if "return" in hints:
        # A model never writes the result, so a type that JSON lacks does no harm there.
        with suppress(ValueError):
            about = {} if returns is None else {"description": returns}
            described["return"] = _of_hint(hints["return"]) | about
    return described


def _sections(docstring: str) -> tuple[str, dict[str, str], str | None]:
    """The summary, each argument's description and the result's."""
    if not docstring:
        raise ValueError("it has no docstring")
    summary = re.split("Args:|Returns:|Raises:", docstring)[0]
    returns = _section(docstring, "Returns", "Raises:")
    arguments: dict[str, list[str]] = {}
    lines: list[str] = []
    margin = None
    for line in (_section(docstring, "Args", "Returns:|Raises:") or "").split("\n"):
        entry = re.match(r"([ \t]*)(\w+)(?:[ \t]*\([^()]*\))?:(.*)", line)
        # A line that is indented further goes on with the description, whatever it starts with.
        goes_on = margin is not None and re.match(margin + r"[ \t]", line)
        if entry and not goes_on:
            margin = entry[1]
            lines = arguments[entry[2]] = [entry[3].strip()]
        else:
            lines.append(line.strip())
    described = {name: " ".join(filter(None, lines)) for name, lines in arguments.items()}
    return summary.strip(), described, returns and returns.strip()


def _section(docstring: str, heading: str, later_headings: str) -> str | None:
    """What follows a heading that has a line to itself."""
    _, *rest = re.split(rf"\n\s*{heading}:\n", docstring.strip(), maxsplit=1)
    return re.split(later_headings, rest[0])[0] if rest else None


def _of_description(text: str) -> Schema:
    found = re.search(r"(?i)\(choices:(.*)\)$", text)
    if not found:
        return {"description": text}
    choices = [item.strip() if isinstance(item, str) else item for item in json.loads(found[1])]
    return {"enum": choices, "description": text[: found.start()].strip()}


def _of_hint(hint: Any) -> Schema:
    origin = typing.get_origin(hint) or hint
    parts = typing.get_args(hint)
    if hint is Any:
        return {}
    if origin in (typing.Union, types.UnionType):
        return _of_union(parts)
    if origin is typing.Literal:
        return _of_choices(parts)
    if isinstance(hint, enum.EnumMeta):
        return _of_choices([member.value for member in typing.cast(Any, hint)])
    if isinstance(hint, type) and (kind := _MEDIA_TYPES.get(f"{hint.__module__}.{hint.__name__}")):
        return {"type": kind}
    if origin not in _JSON_TYPES or (origin is tuple and (len(parts) == 1 or ... in parts)):
        raise ValueError(f"JSON has no type for {hint}")
    schema: Schema = {"type": _JSON_TYPES[origin]}
    if parts and origin is list:
        schema["items"] = _of_hint(parts[0])
    elif parts and origin is tuple:
        schema["prefixItems"] = [_of_hint(part) for part in parts]
    elif parts and origin is dict:
        schema["additionalProperties"] = _of_hint(parts[-1])
    return schema


def _of_union(hints: Sequence[Any]) -> Schema:
    options = [_of_hint(hint) for hint in hints if hint is not type(None)]
    if len(options) == 1:
        schema = options[0]
    elif all(list(option) == ["type"] and isinstance(option["type"], str) for option in options):
        schema = _of_names(sorted(option["type"] for option in options))
    else:
        schema = {"anyOf": options}
    return schema | {"nullable": True} if len(options) < len(hints) else schema


def _of_choices(values: Sequence[Any]) -> Schema:
    if not values or any(isinstance(value, list | tuple | dict | enum.Enum) for value in values):
        raise ValueError(f"the choices {values} aren't JSON's strings, numbers, booleans or null")
    return _of_names([_of_hint(type(value))["type"] for value in values]) | {"enum": list(values)}


def _of_names(names: list[str]) -> Schema:
    distinct = list(dict.fromkeys(names))
    return {"type": distinct[0] if len(distinct) == 1 else distinct}
