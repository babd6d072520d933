"""Copies the values that a run computed, whole and as plain NumPy, so that another run's can be compared with them."""

from __future__ import annotations

import hashlib
import io
import math
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import FunctionType, GeneratorType, ModuleType
from typing import Any, Literal

import jax
import numpy as np

from jaxdoctor.compat import libraries
from jaxdoctor.runtime import frames, internals, values
from jaxdoctor.source.ownership import is_user_class

MOST_BYTES = 512 * 2**20
_LEAF_BYTES = 512  # what a leaf costs besides its data, so that the limit also ends a list that contains itself
# Their objects keep their state in public attributes, and bookkeeping in private ones.
_LIBRARIES = ("flax", "equinox", "optax", "keras", "jax.example_libraries", "types", "argparse", "ml_collections")
# Their objects show, send or schedule results, and hold none.
_HANDLES = (
    *("jax", "jaxlib", "matplotlib", "tqdm", "IPython", "logging", "tempfile", "weakref"),
    *("threading", "_thread", "concurrent", "multiprocessing"),
)

Kind = Literal["array", "text", "none", "sequence", "mapping", "object", "function", "tracer", "deleted", "unread"]


@dataclass(frozen=True)
class Leaf:
    kind: Kind
    shape: tuple[int, ...] = ()  # a sequence's is its length
    data: Any = None  # for "unread", the reason


Path = tuple[str, ...]
"""A global's name, then steps such as ".total" and "[0]". A step such as "<1>" is inside a library's object."""
State = Mapping[Path, Leaf]


class Reader:
    """Reads values until MOST_BYTES are used up. Whatever it cannot read becomes an "unread" leaf."""

    def __init__(self) -> None:
        self.room = MOST_BYTES

    def read(self, roots: Mapping[str, Any]) -> dict[Path, Leaf]:
        # Each root is walked alone, so that where an object is found does not depend on which others exist.
        return {path: leaf for name, root in roots.items() for path, leaf in self._walk((name,), root)}

    def _walk(self, start: Path, root: Any) -> Iterator[tuple[Path, Leaf]]:
        pending = deque([(start, root)])
        seen: dict[int, object] = {}
        while pending:
            if self.room <= 0:
                yield start, Leaf("unread", data="it is too large")
                return
            path, value = pending.popleft()
            parts: dict[str, Any] = {}
            try:
                value = _content(value)
                leaf = _leaf(value)
                if leaf is None and id(value) not in seen:
                    leaf, parts = _parts(value)
            except Exception:
                leaf = Leaf("unread", data=f"a `{type(value).__name__}` cannot be read")
            if leaf is not None:
                if leaf.kind in ("object", "function"):
                    seen[id(value)] = value
                self.room -= _LEAF_BYTES + getattr(leaf.data, "nbytes", 0)
                pending += [((*path, step), part) for step, part in parts.items()]
                yield path, leaf


def _content(value: Any) -> Any:
    if values.is_instance(value, "keras", "Variable"):
        value = value.value
    elif values.is_instance(value, "flax.nnx", "Variable"):
        value = value.get_value() if hasattr(type(value), "get_value") else value.value
    if values.is_instance(value, "tensorflow", "Tensor") or values.is_instance(value, "tensorflow", "Variable"):
        return value.numpy()
    if isinstance(value, np.ndarray | np.generic) and (value.dtype.kind in "OSUMm" or value.dtype.names):
        return value.tolist()
    return internals.concrete(value)


def _leaf(value: Any) -> Leaf | None:
    if value is None:
        return Leaf("none")
    if values.is_tracer(value):
        return Leaf("tracer")
    if isinstance(value, str):
        return Leaf("text", data=str(value))
    if isinstance(value, bytes | bytearray):
        return Leaf("text", data=hashlib.sha256(value).hexdigest().translate(_DIGITS_AS_LETTERS))
    if isinstance(value, int) and value.bit_length() > 63:
        return Leaf("text", data=hex(value).translate(_DIGITS_AS_LETTERS))
    if values.is_jax_array(value):
        if value.is_deleted():
            return Leaf("deleted")
        value = jax.random.key_data(value) if jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key) else value
    elif not isinstance(value, bool | int | float | complex | np.ndarray | np.generic):
        return None
    array = np.array(value)
    return Leaf("array", array.shape, array.reshape(math.prod(array.shape)))


_DIGITS_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")  # numbers in a text are compared up to rounding


def _parts(value: Any) -> tuple[Leaf | None, dict[str, Any]]:
    if isinstance(value, list | tuple | deque | set | frozenset):
        items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
        return Leaf("sequence", (len(value),)), {f"[{index}]": part for index, part in enumerate(items)}
    if isinstance(value, Mapping):  # `jit` sorts a dict's keys
        steps = (f"<{index}>" if " at 0x" in repr(key) else f"[{key!r}]" for index, key in enumerate(value))
        return Leaf("mapping"), dict(sorted(zip(steps, value.values(), strict=True), key=lambda pair: pair[0]))
    if function := values.unwrap(value) if callable(value) and not isinstance(value, type) else None:
        return _closure(function)
    if isinstance(value, GeneratorType):
        variables = value.gi_frame.f_locals if value.gi_frame else {}
        return Leaf("function"), {f".{name}": part for name, part in variables.items()}
    cls = value if isinstance(value, type) else type(value)
    if any(map(is_user_class, cls.__mro__)) or (cls is not value and cls.__module__.startswith(_LIBRARIES)):
        is_library = any(base.__module__.startswith(_LIBRARIES) for base in cls.__mro__)
        members = values.attributes(value).items()
        return Leaf("object"), {f".{name}": part for name, part in members if _is_state(name, part, is_library)}
    is_code = isinstance(value, type | ModuleType) or hasattr(cls, "__get__")
    if is_code or isinstance(value, io.IOBase) or cls.__module__.partition(".")[0] in _HANDLES:
        return None, {}
    return _pickled_parts(value)


def _pickled_parts(value: Any) -> tuple[Leaf | None, dict[str, Any]]:
    """Any other object, such as a DataFrame, is what it would hand to pickle."""
    reduced = value.__reduce_ex__(4)
    if isinstance(reduced, str):  # a global of its module
        return None, {}
    parts = (list(part) if isinstance(part, Iterator) else part for part in reduced[1:5])
    return Leaf("object"), {f"<{index}>": part for index, part in enumerate(parts)}


def _closure(function: FunctionType) -> tuple[Leaf | None, dict[str, Any]]:
    if not frames.is_user(function.__code__):
        return None, {}
    held = values.closed_over(function).items()
    return Leaf("function"), {f".{name}": value for name, value in held if name != "__class__"}


def _is_state(name: str, value: Any, is_library: bool) -> bool:
    """A library's private attributes are its bookkeeping, but for the variables and layers among them."""
    if not name.startswith("_") or not (is_library or name.startswith("__")):
        return True
    return name in (libraries.KERAS_LAYERS, libraries.KERAS_OPERATIONS) or values.is_instance(
        value, "keras", "Variable"
    )
