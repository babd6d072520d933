"""Asks whether arrays hold NaN, without copying them off their device."""

from __future__ import annotations

import itertools
import math
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

from jaxdoctor.runtime import values

_MOST_OBJECTS = 2000
_MOST_ELEMENTS = 1 << 16  # of each array in host memory; NaN in a gradient spreads along whole rows
_MOST_DEPTH = 6
_OPAQUE = ("module", "function", "type", "method", "partial")


def holds_nan(value: object, into_objects: bool) -> bool:
    """`into_objects` looks at attributes too, where a model keeps its parameters."""
    remote = []
    for leaf in itertools.islice(_contents(value, into_objects, _MOST_DEPTH), _MOST_OBJECTS):
        if type(leaf) is float:
            if math.isnan(leaf):
                return True
        elif _is_floating(leaf):
            if values.is_jax_array(leaf) and not _is_in_host_memory(leaf):
                remote.append(leaf)
            elif _view_holds_nan(leaf):
                return True
    return bool(remote) and any(map(bool, [_ask_device()(each) for each in remote]))


def _contents(value: Any, into_objects: bool, depth: int) -> Iterator[Any]:
    yield value
    kind = type(value)
    if not depth or values.array_type(value):
        return
    members: Any = ()
    if issubclass(kind, dict):
        members = dict.values(value)
    elif issubclass(kind, list):
        members = list.__reversed__(value)  # in a history, the last entries tell
    elif issubclass(kind, tuple):
        members = tuple.__iter__(value)
    elif into_objects and _may_hold_results(kind):
        members = values.attributes(value).values()
    for member in itertools.islice(members, _MOST_OBJECTS // 4):
        yield from _contents(member, into_objects, depth - 1)


def _may_hold_results(kind: type) -> bool:
    """JAX's own objects, such as a traced program, hold none."""
    is_opaque = kind.__name__ in _OPAQUE or kind.__module__.startswith(("jax.", "jaxlib."))
    return not is_opaque and not issubclass(kind, type | float | int | str)


def _is_floating(leaf: Any) -> bool:
    has_values = values.is_jax_array(leaf) or values.is_instance(leaf, "numpy", "ndarray")
    type_ = values.array_type(leaf) if has_values else None
    is_donated = type(leaf).__name__ == "ArrayImpl" and leaf.is_deleted()
    return type_ is not None and not is_donated and type_.dtype.startswith(("float", "bfloat", "complex"))


def _is_in_host_memory(array: Any) -> bool:
    devices = array.sharding.device_set
    return len(devices) == 1 and next(iter(devices)).platform == "cpu" and array.dtype.kind in "fc"


def _view_holds_nan(array: Any) -> bool:
    numpy = sys.modules["numpy"]
    view = numpy.asarray(memoryview(array) if values.is_jax_array(array) else array)
    return bool(numpy.isnan(view.flat[:: view.size // _MOST_ELEMENTS | 1]).any())


@cache
def _ask_device() -> Any:
    jax = sys.modules["jax"]
    return jax.jit(lambda array: jax.numpy.isnan(array).any())
