"""JAX's transformations as plain Python, which checks no types and skips no side effect: what the author meant."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdoctor.observe import frames, internals, values
from jaxdoctor.observe.hooks import AnyFunction, Hooks

_MOST_LOOPED = 64  # a larger batch is looped over only if the real `vmap` fails
_ROUNDING = 1 + 2.0**-22


def substitute(owner: Any, name: str, make: Callable[[AnyFunction], AnyFunction], libraries: Sequence[str]) -> None:
    """Replaces a function for the user's code and some libraries. The others rely on how the real one traces."""
    real = getattr(owner, name)
    plain = make(real)

    @functools.wraps(real)
    def chosen(*arguments: Any, **keywords: Any) -> Any:
        here = sys._getframe().f_code  # one substitute may stand in front of another
        caller = next(frame.f_code for frame in frames.outward(sys._getframe()) if frame.f_code is not here)
        is_ours = frames.is_user(caller) or frames.library_of(caller.co_filename) in libraries
        return (plain if is_ours else real)(*arguments, **keywords)

    setattr(owner, name, chosen)


class Uncompiled:
    def __init__(self, jitter: bool) -> None:
        self.depth = 0  # of the transformations that would now be tracing
        self._jitter = jitter
        self._derivatives = internals.FinishedDerivatives()
        jax.config.update("jax_disable_jit", True)
        for owner, name, make in (
            *((jax, name, self._jit) for name in ("jit", "checkpoint", "remat")),
            *((jax, name, self._derivative) for name in ("grad", "value_and_grad")),
            (jax, "vmap", self._vmap),
            *(
                (jax.lax, name, getattr(self, f"_{name}"))
                for name in ("cond", "switch", "scan", "while_loop", "fori_loop")
            ),
        ):
            if hasattr(owner, name):
                substitute(owner, name, make, ["keras", "flax"] if name in ("checkpoint", "remat") else ["keras"])
        hooks = Hooks()
        hooks.on_import("flax.nnx", lambda nnx: substitute(nnx, "jit", self._jit, []))
        hooks.on_import("equinox", lambda equinox: substitute(equinox, "filter_jit", self._filter_jit, []))
        hooks.on_import("tensorflow", lambda tensorflow: tensorflow.config.run_functions_eagerly(True))

    def _call(self, function: AnyFunction, /, *arguments: Any, **keywords: Any) -> Any:
        self.depth += 1
        try:
            result = function(*arguments, **keywords)
        finally:
            self.depth -= 1
        return _nudged(result) if self._jitter else result

    def _jit(self, _: AnyFunction) -> AnyFunction:
        def jit(fun: AnyFunction | None = None, **options: Any) -> Any:
            if fun is None:
                return functools.partial(jit, **options)
            static = _static(fun, options)

            @functools.wraps(fun, updated=())
            def call(*arguments: Any, **keywords: Any) -> Any:
                given = [each if index in static else _array(each) for index, each in enumerate(arguments)]
                named = {name: each if name in static else _array(each) for name, each in keywords.items()}
                return self._call(fun, *given, **named)

            return call

        return jit

    def _filter_jit(self, _: AnyFunction) -> AnyFunction:
        def jit(fun: AnyFunction | None = None, **options: Any) -> Any:
            return jit if fun is None else lambda *arguments, **keywords: self._call(fun, *arguments, **keywords)

        return jit

    def _derivative(self, real: AnyFunction) -> AnyFunction:
        def derivative(fun: AnyFunction, *options: Any, **named_options: Any) -> AnyFunction:
            @functools.wraps(fun, updated=())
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

        return derivative

    def _vmap(self, real: AnyFunction) -> AnyFunction:
        def vmap(fun: AnyFunction, in_axes: Any = 0, out_axes: Any = 0, *more: Any, **options: Any) -> AnyFunction:
            batched = real(fun, in_axes, out_axes, *more, **options)

            @functools.wraps(fun, updated=())
            def call(*arguments: Any, **keywords: Any) -> Any:
                leaves, structure = jax.tree.flatten((arguments, keywords))
                axes = _axes((tuple(in_axes) if isinstance(in_axes, list) else in_axes, 0), (arguments, keywords))
                (size,) = {jnp.shape(leaf)[axis] for leaf, axis in zip(leaves, axes, strict=True) if axis is not None}
                if not 0 < size <= _MOST_LOOPED:
                    try:
                        return batched(*arguments, **keywords)
                    except (TypeError, IndexError):  # Python needed a value, which the loop can give
                        pass
                results = []
                for index in range(size):
                    row = (x if axis is None else _take(x, index, axis) for x, axis in zip(leaves, axes, strict=True))
                    given, named = jax.tree.unflatten(structure, row)
                    results.append(self._call(fun, *given, **named))
                return _stacked(results, out_axes)

            return batched if more or options else call  # a named axis has collectives, which no loop can run

        return vmap

    def _cond(self, real: AnyFunction) -> AnyFunction:
        def cond(pred: Any, true_fun: AnyFunction, false_fun: AnyFunction, *operands: Any, **named: Any) -> Any:
            if values.is_tracer(choice := internals.concrete(pred)):
                return real(pred, true_fun, false_fun, *operands, **named)
            return self._call(true_fun if choice else false_fun, *map(_array, (*operands, *named.values())))

        return cond

    def _switch(self, real: AnyFunction) -> AnyFunction:
        def switch(index: Any, branches: Sequence[AnyFunction], *operands: Any, **named: Any) -> Any:
            if values.is_tracer(choice := internals.concrete(index)):
                return real(index, branches, *operands, **named)
            branch = branches[min(max(int(choice), 0), len(branches) - 1)]
            return self._call(branch, *map(_array, (*operands, *named.values())))

        return switch

    def _scan(self, _: AnyFunction) -> AnyFunction:
        def scan(f: AnyFunction, init: Any, xs: Any = None, length: Any = None, reverse: bool = False, **_: Any) -> Any:
            order = -1 if reverse else 1
            carry, results = _array(init), []
            for index in range(len(jax.tree.leaves(xs)[0]) if length is None else length)[::order]:
                carry, result = self._call(f, carry, jax.tree.map(functools.partial(_take, index=index, axis=0), xs))
                results.append(result)
            return carry, _stacked(results[::order], 0)

        return scan

    def _while_loop(self, real: AnyFunction) -> AnyFunction:
        def while_loop(cond_fun: AnyFunction, body_fun: AnyFunction, init_val: Any) -> Any:
            carry = _array(init_val)
            while not values.is_tracer(going := internals.concrete(self._call(cond_fun, carry))):
                if not going:
                    return carry
                carry = self._call(body_fun, carry)
            return real(cond_fun, body_fun, carry)

        return while_loop

    def _fori_loop(self, real: AnyFunction) -> AnyFunction:
        def fori_loop(lower: Any, upper: Any, body_fun: AnyFunction, init_val: Any, **options: Any) -> Any:
            if values.is_tracer(lower) or values.is_tracer(upper):
                return real(lower, upper, body_fun, init_val, **options)
            carry = _array(init_val)
            for index in range(lower, upper):
                carry = self._call(body_fun, jnp.asarray(index), carry)
            return carry

        return fori_loop


def _static(function: AnyFunction, options: dict[str, Any]) -> set[int | str]:
    """Each static parameter, by position and by name."""
    declared = (options.get(name) for name in ("static_argnums", "static_argnames"))
    found: set[Any] = {
        one for each in declared if each is not None for one in ([each] if isinstance(each, int | str) else each)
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
    axes, structure = jax.tree.flatten(prefix, is_leaf=lambda each: each is None)
    return [axis for axis, part in zip(axes, structure.flatten_up_to(tree), strict=True) for _ in jax.tree.leaves(part)]


def _stacked(results: list[Any], out_axes: Any) -> Any:
    structure = jax.tree.structure(results[0])
    columns = zip(*(structure.flatten_up_to(each) for each in results), strict=True)
    pairs = zip(columns, _axes(out_axes, results[0]), strict=True)
    return structure.unflatten(column[0] if axis is None else jnp.stack(column, axis) for column, axis in pairs)


def _nudged(result: Any) -> Any:
    if type(result) in (tuple, list):
        return type(result)(map(_nudged, result))
    if type(result) is dict:
        return {key: _nudged(each) for key, each in result.items()}
    if isinstance(result, jax.Array) and jnp.issubdtype(result.dtype, jnp.inexact):
        return result * max(_ROUNDING, 1 + float(jnp.finfo(result.dtype).eps))
    return result
