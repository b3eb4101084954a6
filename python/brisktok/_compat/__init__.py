"""What only the API of `tokenizers` 0.23 needs: its ready-made classes, helper types and reprs."""

import sys
from types import ModuleType


def publish(module: ModuleType, name: str) -> None:
    """Gives a module the name that programs import it by, and that pickles hold."""
    sys.modules[name] = module
    parent, _, child = name.rpartition(".")
    setattr(sys.modules[parent], child, module)
    for value in vars(module).values():
        if isinstance(value, type) and value.__module__ == module.__name__:
            value.__module__ = name
