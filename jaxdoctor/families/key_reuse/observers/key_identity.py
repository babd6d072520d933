"""Tells whether two keys are the same from how they were made, without reading them."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from jaxdoctor.compat import jax_objects
from jaxdoctor.runtime import objects, values
from jaxdoctor.runtime.identity import IdentityMap

Path = tuple[int | str, ...]
_MOST_MEMBERS = 32
_MOST_DEPTH = 3
_serial = itertools.count()


@dataclass(frozen=True)
class KeyIdentity:
    token: int  # equal tokens are equal keys
    trace: int | None = None  # the id of the trace whose inputs it depends on
    seeded_at: float = 0.0  # when it was made from an integer, if that was seen

    @classmethod
    def unique(cls, trace: int | None = None) -> KeyIdentity:
        return cls(next(_serial), trace)

    def child(self, *how: object) -> KeyIdentity:
        return replace(self, token=hash((self.token, *how)))


class Keys:
    def __init__(self) -> None:
        self._known: IdentityMap[KeyIdentity] = IdentityMap()

    def of(self, array: Any) -> KeyIdentity:
        if known := self._known.get(array):
            return known
        trace = id(jax_objects.trace_of(array)) if values.is_tracer(array) else None
        return self._known.put(array, KeyIdentity.unique(trace))

    def note(self, array: Any, key: KeyIdentity) -> None:
        self._known.put(array, key)


def is_key(value: Any) -> bool:
    """A typed key, a legacy one, or an array of either."""
    if not (values.is_jax_array(value) or values.is_tracer(value)):
        return False
    dtype, shape = getattr(value.aval, "dtype", None), getattr(value.aval, "shape", ())
    return type(dtype).__name__ == jax_objects.KEY_DTYPE_CLASS or (shape[-1:] == (2,) and dtype == "uint32")


def keys_in(value: object) -> Iterator[tuple[Path, Any]]:
    """The keys near the top of a structure, with the path to each."""
    for node in objects.Walk(_members, sys.maxsize, _MOST_DEPTH).depth_first(value):
        if is_key(node.value):
            yield tuple(step.key for step in node.path()), node.value


def key_at(value: Any, path: Path) -> Any:
    for step in path:
        value = next((member for _, key, member in _members(value) if key == step), None)
    return value if is_key(value) else None


def _members(value: object) -> list[objects.Member]:
    if "__dataclass_fields__" in vars(type(value)):
        return objects.attributes(value)[:_MOST_MEMBERS]
    return objects.named_items(value, _MOST_MEMBERS)
