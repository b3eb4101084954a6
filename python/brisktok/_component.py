"""What all components share: each is a live view of an immutable native handle.

Setting an attribute makes a new handle and pushes it to every sequence and tokenizer that holds
the component. Those are referenced weakly, so a component keeps no tokenizer alive.
"""

from __future__ import annotations

import json
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar, cast

from . import _checks, _native, _pickling
from ._compat.describe import describe

if TYPE_CHECKING:
    from typing_extensions import Self

T = TypeVar("T")
Handle = TypeVar("Handle", _native.Stage, _native.Model)

# Edits take turns, so that none is lost on its way to a tokenizer. Encoding never takes this.
EDITING = threading.RLock()
if sys.platform != "win32":
    os.register_at_fork(
        before=EDITING.acquire, after_in_parent=EDITING.release, after_in_child=EDITING.release
    )

_CLASSES: dict[tuple[str, str], type[Component[Any]]] = {}


class Owner(Protocol):
    def _component_changed(self, component: Component[Any]) -> None: ...


class Setting(Generic[T]):
    """An attribute of a component. `key` is its name in JSON, where that differs."""

    def __init__(
        self,
        check: _checks.Check[Any],
        *,
        key: str = "",
        read: Callable[[Any], T] = lambda value: value,
    ) -> None:
        self.check = check
        self.key = key
        self.read = read

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        self.key = self.key or name

    def __get__(self, component: Component[Any] | None, owner: type) -> T:
        if component is None:
            return cast(T, self)
        return self.read(component._settings()[self.key])

    def __set__(self, component: Component[Any], value: T) -> None:
        stored = self.check(self.name, value)
        with EDITING:
            component._replace(
                component._with_settings({**component._settings(), self.key: stored})
            )


class Component(Generic[Handle]):
    """A model, or a stage before or after it."""

    __slots__ = ("__dict__", "__weakref__", "_handle", "_owners")
    _handle: Handle
    _owners: weakref.WeakSet[Owner]
    _slot: ClassVar[str]  # the attribute of a tokenizer that holds this kind of component

    def __init_subclass__(cls, slot: str = "") -> None:
        super().__init_subclass__()
        if slot:
            cls._slot = slot
        if hasattr(cls, "_slot") and cls.__module__.startswith("brisktok."):
            _CLASSES[cls._slot, "" if slot else cls.__name__] = cls

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        self._owners = weakref.WeakSet()
        return self

    def _settings(self) -> dict[str, Any]:
        raise NotImplementedError

    def _with_settings(self, settings: dict[str, Any]) -> Handle:
        raise NotImplementedError

    def _parse(self, document: str) -> Handle:
        raise NotImplementedError

    def _checked(self, **values: object) -> dict[str, Any]:
        """A constructor's arguments, by attribute name, as JSON holds them."""
        settings = {name: getattr(type(self), name) for name in values}
        return {each.key: each.check(name, values[name]) for name, each in settings.items()}

    def _hold(self, handle: Handle) -> None:
        self._handle = handle

    def _replace(self, handle: Handle) -> None:
        """Changes this component in place, for all who hold it."""
        with EDITING:
            self._hold(handle)
            self._tell_owners()

    def _tell_owners(self) -> None:
        for owner in list(self._owners):
            owner._component_changed(self)

    def __getstate__(self) -> bytes:
        return self._handle.to_json().encode()

    def __setstate__(self, state: bytes) -> None:
        self._replace(self._parse(state.decode()))

    def __reduce__(self) -> tuple[Any, ...]:
        return _pickling.reduce(self)

    def __copy__(self) -> Self:
        copy = type(self).__new__(type(self))
        copy._hold(self._handle)
        return copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def __repr__(self) -> str:
        return describe(self, self._handle.to_json, brief=False)

    def __str__(self) -> str:
        return describe(self, self._handle.to_json, brief=True)


def view(slot: str, handle: _native.Stage | _native.Model) -> Any:
    """A new component, of the class that fits the handle."""
    cls = _CLASSES.get((slot, handle.type_name)) or _CLASSES[slot, ""]
    component = cls.__new__(cls)
    component._hold(handle)
    return component


def check_component(name: str, value: object, slot: str) -> Any:
    family = _CLASSES[slot, ""]
    if not isinstance(value, family):
        wanted = f"a {family.__module__}.{family.__name__}"
        if type(value).__module__.startswith("tokenizers"):
            raise TypeError(
                f"{name} must be {wanted}, but this one is from the tokenizers package; import it "
                "from brisktok, or call brisktok.install() before importing tokenizers"
            )
        raise _checks.wrong_type(name, wanted, value)
    return value


class Stage(Component[_native.Stage]):
    """A normalizer, pre-tokenizer, post-processor or decoder."""

    def __init__(self) -> None:
        self._configure()

    def _configure(self, fixed: dict[str, Any] | None = None, /, **values: object) -> None:
        """`values` are attributes, and `fixed` are JSON fields that have none."""
        names = (cls.__name__ for cls in type(self).__mro__ if cls in _CLASSES.values())
        if (self._slot, name := next(names)) not in _CLASSES:
            raise TypeError(f"{name} is a base class; make one of its subclasses")
        self._hold(self._with_settings({"type": name, **(fixed or {}), **self._checked(**values)}))

    def _settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = json.loads(self._handle.to_json())
        return settings

    def _with_settings(self, settings: dict[str, Any]) -> _native.Stage:
        return self._parse(json.dumps(settings, ensure_ascii=False))

    def _parse(self, document: str) -> _native.Stage:
        return _native.Stage(self._slot, document)

    @classmethod
    def _custom(cls, run: Callable[[Any], Any]) -> Any:
        def call(argument: Any) -> Any:
            try:
                return run(argument)
            except Exception as error:
                problem = f"{type(error).__name__}: {error}"
                raise RuntimeError(f"the custom {cls._slot} raised {problem}") from error

        return view(cls._slot, _native.Stage.custom(cls._slot, call))


Step = TypeVar("Step", bound=Stage)


class Steps(Stage, Generic[Step]):
    """A sequence of stages. It shares the stages that it was made from."""

    _steps: list[Step]

    def _check_steps(self, name: str, steps: object) -> list[Step]:
        given = enumerate(_checks.items(name, steps))
        return [check_component(f"{name}[{index}]", step, self._slot) for index, step in given]

    def _share(self, name: str, steps: object) -> None:
        """Takes the steps, and the steps of any sequence among them."""
        flat: list[Step] = []
        for step in self._check_steps(name, steps):
            flat += step._steps if isinstance(step, Steps) else [step]
        self._set_steps(flat)

    def _set_steps(self, steps: Iterable[Step]) -> None:
        with EDITING:
            steps = list(steps)
            self._handle = _native.Stage.sequence(self._slot, [step._handle for step in steps])
            self._steps = steps
            for step in steps:
                step._owners.add(self)
            self._tell_owners()

    def _hold(self, handle: _native.Stage) -> None:
        steps = handle.steps()
        self._set_steps(view(self._slot, step) for step in ([handle] if steps is None else steps))

    def _component_changed(self, component: Component[Any]) -> None:
        self._set_steps(self._steps)

    def __len__(self) -> int:
        return len(self._steps)

    def __bool__(self) -> bool:
        return True  # `if tokenizer.pre_tokenizer:` asks whether there is one

    def __getitem__(self, index: int) -> Step:
        return self._steps[index]

    def __setitem__(self, index: int, step: Step) -> None:
        """Puts a copy of `step` in the place."""
        with EDITING:
            steps = self._steps.copy()
            steps[index] = check_component("a step", step, self._slot).__copy__()
            self._set_steps(steps)
