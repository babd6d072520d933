"""Asks whether arrays hold NaN, without copying them off their device."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable
from functools import cache, partial
from types import FunctionType, MethodType
from typing import Any

from jaxdoctor.runtime import objects, values

_MOST_OBJECTS = 2000
_MOST_ITEMS = 500
_MOST_ELEMENTS = 1 << 16  # of each array in host memory; NaN in a gradient spreads along whole rows
_MOST_DEPTH = 6


def holds_nan(value: object, into_objects: bool) -> bool:
    """`into_objects` looks at attributes too, where a model keeps its parameters."""
    remote = []
    walk = objects.Walk(partial(_members, into_objects), _MOST_OBJECTS, _MOST_DEPTH)
    for leaf in (node.value for node in walk.depth_first(value)):
        if type(leaf) is float:
            if math.isnan(leaf):
                return True
        elif _is_floating(leaf):
            if values.is_jax_array(leaf) and not _is_in_host_memory(leaf):
                remote.append(leaf)
            elif _view_holds_nan(leaf):
                return True
    return bool(remote) and any(map(bool, [_ask_device()(array) for array in remote]))


def _members(into_objects: bool, value: object) -> Iterable[objects.Member]:
    cls = type(value)
    if values.is_jax_array(value):
        return ()
    if issubclass(cls, list):
        return objects.items(value, 0, _MOST_ITEMS)  # in a history, the last entries tell
    # Neither a function nor JAX's own objects, such as a traced program, hold results.
    is_opaque = cls in (FunctionType, MethodType, partial) or cls.__module__.startswith(("jax.", "jaxlib."))
    return objects.data(value, _MOST_ITEMS) if into_objects and not is_opaque else objects.items(value, _MOST_ITEMS)


def _is_floating(leaf: Any) -> bool:
    has_values = not leaf.is_deleted() if values.is_jax_array(leaf) else values.is_instance(leaf, "numpy", "ndarray")
    return has_values and str(leaf.dtype).startswith(("float", "bfloat", "complex"))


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
