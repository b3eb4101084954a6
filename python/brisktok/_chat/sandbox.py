"""Running a chat template. It comes from a stranger, so it sees plain data and nothing else."""

from __future__ import annotations

import dataclasses
import datetime
import functools
import io
import json
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any, NoReturn

import jinja2
from jinja2 import nodes
from jinja2.exceptions import SecurityError
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace


@dataclasses.dataclass
class Rendered:
    text: str
    #: The spans of characters that `{% generation %}` blocks wrote.
    generated: list[tuple[int, int]]


# The text so far and its generated spans. Compiled templates are shared, so they can't hold these.
_current: ContextVar[tuple[io.StringIO, list[tuple[int, int]]]] = ContextVar("rendering")


def render(template: str, variables: Mapping[str, Any]) -> Rendered:
    output = io.StringIO()
    generated: list[tuple[int, int]] = []
    previous = _current.set((output, generated))
    try:
        output.writelines(_compile(template).generate(plain(variables)))
    finally:
        _current.reset(previous)
    return Rendered(output.getvalue(), generated)


def plain(value: Any) -> Any:
    """A copy made of JSON's types. Other objects, whose methods may do anything, become names."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return float(value)
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(plain, value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {item.name: plain(getattr(value, item.name)) for item in dataclasses.fields(value)}
    if hasattr(value, "model_dump"):  # Pydantic, as API clients return it
        return plain(value.model_dump())
    if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
        return plain(value.item())
    return f"<{type(value).__name__}>"


class _Generation(Extension):
    tags = {"generation"}

    def parse(self, parser: Parser) -> nodes.Node:
        line = parser.stream.expect("name").lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.CallBlock(self.call_method("_record"), [], [], body, lineno=line)

    def _record(self, caller: Callable[[], str]) -> str:
        text, (output, generated) = caller(), _current.get()
        generated.append((output.tell(), output.tell() + len(text)))
        return text


class _Namespace(Namespace):
    """Takes no private names, which Python's own protocols would look up and call."""

    def __init__(self, /, *args: Any, **values: Any) -> None:
        super().__init__()
        for name, value in dict(*args, **values).items():
            self[name] = value

    def __setitem__(self, name: str, value: Any) -> None:
        if str(name).startswith("_"):
            raise SecurityError(f"a chat template may not set the private name {name!r}")
        super().__setitem__(name, value)


def _raise_exception(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


def _to_json(
    value: Any,
    ensure_ascii: bool = False,
    indent: int | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    """Jinja's own filter escapes HTML and sorts keys, which models weren't trained on."""
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


@functools.lru_cache(maxsize=32)
def _compile(template: str) -> jinja2.Template:
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[_Generation, loopcontrols]
    )
    environment.filters["tojson"] = _to_json
    environment.globals.update(
        # The class itself would hand out its unbound methods, which change their argument.
        dict=lambda *args, **items: dict(*args, **items),
        namespace=_Namespace,
        raise_exception=_raise_exception,
        strftime_now=lambda format: datetime.datetime.now().strftime(format),
    )
    return environment.from_string(template)
