"""The one form that every pickle takes. Stored pickles name `restore`, so it must never move."""

from collections.abc import Mapping
from typing import Any

VERSION = 1


def reduce(value: Any, attributes: Mapping[str, object] | None = None) -> tuple[Any, ...]:
    """What `__reduce__` returns. `attributes` are what the state leaves out, as `a` or `a.b`."""
    return restore, (VERSION, type(value), value.__getstate__(), dict(attributes or {}))


def restore(version: int, *content: Any) -> Any:
    if version > VERSION:
        raise ValueError(
            f"this pickle has format version {version}, and this brisktok reads up to {VERSION}; "
            "upgrade brisktok"
        )
    cls, state, attributes = content
    value = cls.__new__(cls)
    value.__setstate__(state)
    for path, attribute in attributes.items():
        owner, _, name = path.rpartition(".")
        setattr(getattr(value, owner) if owner else value, name, attribute)
    return value
