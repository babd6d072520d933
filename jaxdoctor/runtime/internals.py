"""Changes to JAX that a trial's child needs. What is patched here stays patched: never use it in a kernel."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from jaxdoctor.compat import jax_objects
from jaxdoctor.compat.jax_objects import has_backend as has_backend
from jaxdoctor.runtime import frames, values


def is_tracing() -> bool:
    return not jax_objects.IS_TRACE_STATE_CLEAN.get()()


def concrete(value: Any) -> Any:
    """The value that an eager derivative's tracer stands for. Anything else comes back as it is."""
    while values.is_tracer(value) and (primal := getattr(value, "primal", None)) is not None:
        value = primal
    return value


def on_draw(callback: Callable[[str, Any, FrameType], Any]) -> None:
    """Calls back with the name, key and frame of each call from outside that uses up a key: a sampler, or `split`.

    The call goes on with the key that the callback returns.
    """
    module, check = jax_objects.CHECK_KEY.owner(), jax_objects.CHECK_KEY.get()

    @functools.wraps(check)
    def checked(name: str, key: Any, *arguments: Any, **keywords: Any) -> Any:
        result = check(name, key, *arguments, **keywords)
        caller = sys._getframe(1)
        inside = sum(frame.f_code.co_filename == module.__file__ for frame in frames.outward(caller))
        if inside == 1 and name not in ("fold_in", "key_data", "clone"):
            return callback(name, result[0], caller), *result[1:]
        return result

    setattr(module, jax_objects.CHECK_KEY.name, checked)


def batch_callbacks(is_batchable: Callable[[object], bool]) -> None:
    """These debug callbacks get each mapped axis in front of every array, with size 1 where the array is not mapped.

    JAX would compile a call for each example.
    """
    from jax.interpreters import batching

    primitive, one_by_one = jax_objects.DEBUG_CALLBACK.get(), jax_objects.BATCH_DEBUG_CALLBACK.get()

    def rule(arguments: Any, axes: Any, **options: Any) -> Any:
        cells = getattr(options["callback"], "__closure__", None) or ()
        if not any(is_batchable(cell.cell_contents) for cell in cells):
            return one_by_one(arguments, axes, primitive=primitive, **options)
        moveaxis, pairs = sys.modules["jax"].numpy.moveaxis, zip(arguments, axes, strict=True)
        return primitive.bind(*(x[None] if axis is None else moveaxis(x, axis, 0) for x, axis in pairs), **options), ()

    batching.primitive_batchers[primitive] = rule


class FinishedDerivatives:
    """Lets a tracer that outlived an eager derivative be used as the plain value that it stood for."""

    def __init__(self) -> None:
        primitive_class = importlib.import_module("jax.extend.core").Primitive
        tracer_class = sys.modules["jax.core"].Tracer
        bind = primitive_class.bind
        primitive_class.bind = lambda primitive, *given, **options: bind(primitive, *map(self._plain, given), **options)
        for name in ("__array__", "__float__", "__int__", "tolist"):
            setattr(tracer_class, name, self._converter(name, getattr(tracer_class, name)))
        self._finished: set[Any] = set()

    def add(self, tracers: list[Any]) -> None:
        self._finished |= {jax_objects.trace_of(tracer) for tracer in tracers if values.is_tracer(tracer)}

    def _plain(self, value: Any) -> Any:
        while values.is_tracer(value) and jax_objects.trace_of(value) in self._finished and hasattr(value, "primal"):
            value = value.primal
        return value

    def _converter(self, name: str, original: Callable[..., Any]) -> Callable[..., Any]:
        def convert(tracer: Any, *arguments: Any, **keywords: Any) -> Any:
            plain = self._plain(tracer)
            if plain is tracer:
                return original(tracer, *arguments, **keywords)
            return getattr(sys.modules["jax"].numpy.asarray(plain), name)(*arguments, **keywords)

        return convert
