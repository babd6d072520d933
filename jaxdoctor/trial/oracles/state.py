"""Takes down the values that a run left behind, as plain NumPy, so that another run's can be compared with them."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

import jax
import numpy as np

from jaxdoctor.observe import frames, internals, values
from jaxdoctor.source.ownership import is_user_class

SHOWN = "the cell's output"
_MOST_LEAVES = 20_000
_MOST_ITEMS = 200  # of one container
_MOST_ELEMENTS = 20_000  # of one array, evenly spaced
_LIBRARIES = ("flax", "equinox", "optax", "keras", "jax.example_libraries", "types", "argparse", "ml_collections")


@dataclass(frozen=True)
class Leaf:
    kind: str  # "array", "number", "text", "none", "sequence", "mapping", "object", "function", "tracer"
    shape: tuple[int, ...] = ()  # a sequence's is its length
    data: Any = None


Path = tuple[str, ...]
"""A global's name, then steps such as ".total" and "[0]"."""
State = Mapping[Path, Leaf]


class StateLog:
    def __init__(self, is_traced: Callable[[], bool]) -> None:
        self._is_traced = is_traced
        self._shown: dict[Path, Leaf] = {}
        self._count = 0

    def show(self, *shown: Any, **options: Any) -> None:
        """Stands in for `print`. What is printed under a transformation appears once or every time, so is left out."""
        caller = sys._getframe(1).f_code
        text = (options.get("sep") or " ").join(map(str, shown))  # which may be what raises
        if options.get("file") not in (None, sys.stdout, sys.stderr):
            options["file"].write(text + options.get("end", "\n"))
        elif frames.is_user(caller):
            self.keep(*shown)

    def keep(self, *shown: Any) -> None:
        if not self._is_traced() and self._count < _MOST_ITEMS:
            self._shown.update(_walk({(SHOWN, f"[{self._count}]"): list(shown)}))
            self._count += 1

    def capture(self, namespace: Mapping[str, Any], modules: Mapping[str, Mapping[str, Any]]) -> State:
        scopes = {"": namespace} | {f"{name}.": scope for name, scope in modules.items()}
        roots = {(f"{at}{name}",): scope[name] for at, scope in scopes.items() for name in scope if name[:2] != "__"}
        # Each global is walked alone, so that where an object is found does not depend on which others exist.
        found = {path: leaf for root in roots.items() for path, leaf in _walk(dict([root]))}
        return found | self._shown


def _walk(roots: Mapping[Path, Any]) -> Iterator[tuple[Path, Leaf]]:
    pending = deque(roots.items())
    seen: dict[int, object] = {}
    for _ in range(_MOST_LEAVES):
        if not pending:
            return
        path, value = pending.popleft()
        with suppress(Exception):  # a deleted buffer, a variable that was never built
            value = _content(value)
            if leaf := _leaf(value):
                yield path, leaf
            elif (parts := _parts(value)) and (id(value) not in seen or parts[0].kind in ("sequence", "mapping")):
                seen[id(value)] = value
                yield path, parts[0]
                pending += [((*path, step), part) for step, part in list(parts[1].items())[:_MOST_ITEMS]]


def _content(value: Any) -> Any:
    if values.is_instance(value, "keras", "Variable"):
        value = value.value
    elif values.is_instance(value, "flax.nnx", "Variable"):
        value = value.get_value() if hasattr(type(value), "get_value") else value.value
    if values.is_instance(value, "tensorflow", "Tensor") or values.is_instance(value, "tensorflow", "Variable"):
        return value.numpy()
    return internals.concrete(value)


def _leaf(value: Any) -> Leaf | None:
    if value is None:
        return Leaf("none")
    if values.is_tracer(value):
        return Leaf("tracer")
    if isinstance(value, str):
        return Leaf("text", data=str(value))
    if not isinstance(value, bool | int | float | complex) and not values.array_type(value):
        return None
    is_key = values.is_jax_array(value) and jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key)
    array = np.asarray(jax.random.key_data(value) if is_key else value)
    if array.dtype.kind in "OSUMm":
        return None
    sample = array.reshape(-1)[:: array.size // _MOST_ELEMENTS + 1]
    is_half = array.dtype.kind == "V" or array.dtype == np.float16
    data = sample.astype(np.float32).astype(np.float16) if is_half else sample.copy()
    return Leaf("array" if values.array_type(value) else "number", array.shape, data)


def _parts(value: Any) -> tuple[Leaf, dict[str, Any]] | None:
    if isinstance(value, list | tuple | deque):
        return Leaf("sequence", (len(value),)), {f"[{index}]": part for index, part in enumerate(value)}
    if isinstance(value, Mapping):
        return Leaf("mapping"), {f"[{key!r}]": part for key, part in value.items() if " at 0x" not in repr(key)}
    if function := values.unwrap(value) if callable(value) and not isinstance(value, type) else None:
        return _closure(function)
    cls = value if isinstance(value, type) else type(value)
    is_users = any(map(is_user_class, cls.__mro__))
    if isinstance(value, ModuleType) or not (is_users or (cls is not value and cls.__module__.startswith(_LIBRARIES))):
        return None
    is_library = any(base.__module__.startswith(_LIBRARIES) for base in cls.__mro__)
    members = values.attributes(value).items()
    return Leaf("object"), {f".{name}": part for name, part in members if _is_state(name, part, is_library)}


def _closure(function: FunctionType) -> tuple[Leaf, dict[str, Any]] | None:
    if not frames.is_user(function.__code__):
        return None
    held = values.closed_over(function).items()
    return Leaf("function"), {f".{name}": value for name, value in held if name != "__class__"}


def _is_state(name: str, value: Any, is_library: bool) -> bool:
    """A library's private attributes are its bookkeeping, but for the variables and layers among them."""
    if not name.startswith("_") or not (is_library or name.startswith("__")):
        return True
    return name in ("_layers", "_operations") or values.is_instance(value, "keras", "Variable")
