"""JAX's transformations as plain Python, which checks no types and skips no side effect: what the author meant."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdoctor.runtime import internals, values
from jaxdoctor.runtime.hooks import AnyFunction, Hooks

_MOST_LOOPED = 64  # a larger batch is looped over only if the real `vmap` fails
_ROUNDING = 1 + 2.0**-22


class Uncompiled:
    """Each method takes the real transformation, and then that one's own arguments."""

    def __init__(self, jitter: bool) -> None:
        """`jitter` nudges every result by a rounding error, to show how much rounding matters."""
        self._jitter = jitter

    def start(self) -> None:
        self._derivatives = internals.FinishedDerivatives()
        jax.config.update("jax_disable_jit", True)
        Hooks().on_import("tensorflow", lambda tensorflow: tensorflow.config.run_functions_eagerly(True))

    def _call(self, function: AnyFunction, /, *arguments: Any, **keywords: Any) -> Any:
        result = function(*arguments, **keywords)
        return jax.tree.map(_nudged, result) if self._jitter else result

    def jit(self, _: AnyFunction, fun: AnyFunction, **options: Any) -> AnyFunction:
        static = _static(fun, options)

        def call(*arguments: Any, **keywords: Any) -> Any:
            given = [value if index in static else _array(value) for index, value in enumerate(arguments)]
            named = {name: value if name in static else _array(value) for name, value in keywords.items()}
            return self._call(fun, *given, **named)

        return call

    def filter_jit(self, _: AnyFunction, fun: AnyFunction, **options: Any) -> AnyFunction:
        return functools.partial(self._call, fun)

    def derivative(self, real: AnyFunction, fun: AnyFunction, *options: Any, **named_options: Any) -> AnyFunction:
        def call(*arguments: Any, **keywords: Any) -> Any:
            outer = {id(leaf) for leaf in jax.tree.leaves((arguments, keywords))}
            tracers: list[Any] = []

            def noting(*traced: Any, **named: Any) -> Any:
                tracers.extend(leaf for leaf in jax.tree.leaves(traced) if id(leaf) not in outer)
                return fun(*traced, **named)

            result = real(noting, *options, **named_options)(*arguments, **keywords)
            self._derivatives.add(tracers)
            return result

        return call

    def vmap(
        self, real: AnyFunction, fun: AnyFunction, in_axes: Any = 0, out_axes: Any = 0, *more: Any, **options: Any
    ) -> AnyFunction:
        batched: AnyFunction = real(fun, in_axes, out_axes, *more, **options)

        def call(*arguments: Any, **keywords: Any) -> Any:
            leaves, structure = jax.tree.flatten((arguments, keywords))
            axes = _axes((tuple(in_axes) if isinstance(in_axes, list) else in_axes, 0), (arguments, keywords))
            (size,) = {jnp.shape(leaf)[axis] for leaf, axis in zip(leaves, axes, strict=True) if axis is not None}
            if not 0 < size <= _MOST_LOOPED:
                try:
                    return batched(*arguments, **keywords)
                except (TypeError, IndexError):  # Python needed a value, which the loop can give
                    pass
            # A batch has no order, so a store that keeps its first or its last example must not look right.
            results = {}
            for index in sorted(range(size), key=lambda index: index == (size - 1) // 2):
                row = (x if axis is None else _take(x, index, axis) for x, axis in zip(leaves, axes, strict=True))
                given, named = jax.tree.unflatten(structure, row)
                results[index] = self._call(fun, *given, **named)
            return _stacked([results[index] for index in range(size)], out_axes)

        return batched if more or options else call  # a named axis has collectives, which no loop can run

    def cond(
        self, real: AnyFunction, pred: Any, true_fun: AnyFunction, false_fun: AnyFunction, *operands: Any, **named: Any
    ) -> Any:
        if values.is_tracer(choice := internals.concrete(pred)):
            return real(pred, true_fun, false_fun, *operands, **named)
        return self._call(true_fun if choice else false_fun, *map(_array, (*operands, *named.values())))

    def switch(
        self, real: AnyFunction, index: Any, branches: Sequence[AnyFunction], *operands: Any, **named: Any
    ) -> Any:
        if values.is_tracer(choice := internals.concrete(index)):
            return real(index, branches, *operands, **named)
        branch = branches[min(max(int(choice), 0), len(branches) - 1)]
        return self._call(branch, *map(_array, (*operands, *named.values())))

    def scan(
        self,
        _: AnyFunction,
        f: AnyFunction,
        init: Any,
        xs: Any = None,
        length: Any = None,
        reverse: bool = False,
        **options: Any,
    ) -> Any:
        order = -1 if reverse else 1
        carry, results = _array(init), []
        for index in range(len(jax.tree.leaves(xs)[0]) if length is None else length)[::order]:
            carry, result = self._call(f, carry, jax.tree.map(functools.partial(_take, index=index, axis=0), xs))
            results.append(result)
        return carry, _stacked(results[::order], 0)

    def while_loop(self, real: AnyFunction, cond_fun: AnyFunction, body_fun: AnyFunction, init_val: Any) -> Any:
        carry = _array(init_val)
        while not values.is_tracer(going := internals.concrete(self._call(cond_fun, carry))):
            if not going:
                return carry
            carry = self._call(body_fun, carry)
        return real(cond_fun, body_fun, carry)

    def fori_loop(
        self, real: AnyFunction, lower: Any, upper: Any, body_fun: AnyFunction, init_val: Any, **options: Any
    ) -> Any:
        if values.is_tracer(lower) or values.is_tracer(upper):
            return real(lower, upper, body_fun, init_val, **options)
        carry = _array(init_val)
        for index in range(lower, upper):
            carry = self._call(body_fun, jnp.asarray(index), carry)
        return carry


def _static(function: AnyFunction, options: dict[str, Any]) -> set[int | str]:
    """Each static parameter, by position and by name."""
    declared = (options.get(name) for name in ("static_argnums", "static_argnames"))
    found: set[Any] = {
        one for given in declared if given is not None for one in ([given] if isinstance(given, int | str) else given)
    }
    if found:
        parameters = list(inspect.signature(function).parameters)
        pairs = ({index, index - len(parameters), name} for index, name in enumerate(parameters))
        found = found.union(*(pair for pair in pairs if pair & found))
    return found


def _array(value: Any) -> Any:
    """Containers go in as they are, since a copy would hide what the function stores in them."""
    is_numeric = isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufc"
    return jnp.asarray(value) if is_numeric or type(value) in (int, float, complex) else value


def _take(array: Any, index: int, axis: int) -> Any:
    return jax.lax.dynamic_index_in_dim(jnp.asarray(array), index, axis % jnp.ndim(array), keepdims=False)


def _axes(prefix: Any, tree: Any) -> list[int | None]:
    """One axis for each leaf of a tree."""
    axes, structure = jax.tree.flatten(prefix, is_leaf=lambda axis: axis is None)
    return [axis for axis, part in zip(axes, structure.flatten_up_to(tree), strict=True) for _ in jax.tree.leaves(part)]


def _stacked(results: list[Any], out_axes: Any) -> Any:
    structure = jax.tree.structure(results[0])
    columns = zip(*(structure.flatten_up_to(result) for result in results), strict=True)
    pairs = zip(columns, _axes(out_axes, results[0]), strict=True)
    return structure.unflatten(column[0] if axis is None else _stack(column, axis) for column, axis in pairs)


def _stack(arrays: Sequence[Any], axis: int) -> Any:
    """JAX compiles a stack of thousands of arrays more slowly than it runs the loop that made them."""
    is_plain = all(type(array).__name__ == "ArrayImpl" and array.aval == arrays[0].aval for array in arrays)
    return jnp.asarray(np.stack(arrays, axis)) if is_plain else jnp.stack(arrays, axis)


def _nudged(leaf: Any) -> Any:
    if isinstance(leaf, jax.Array) and jnp.issubdtype(leaf.dtype, jnp.inexact):
        return leaf * max(_ROUNDING, 1 + float(jnp.finfo(leaf.dtype).eps))
    return leaf
