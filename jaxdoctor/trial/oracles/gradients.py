"""Checks the derivatives that a run takes against finite differences."""

from __future__ import annotations

import functools
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np

from jaxdoctor.runtime import internals
from jaxdoctor.runtime.hooks import AnyFunction
from jaxdoctor.trial.oracles.routing import substitute

_CHECKS_PER_PLACE = 3
_STEPS = (1e-2, 1e-3, 1e-1, 1e-4)  # relative to the size of the input
_TOLERANCE = 0.02
_DIRECTIONS = 2
_EMPTY = np.zeros(0)

Result = Literal["matches", "differs", "not finite", "unclear"]


@dataclass(frozen=True)
class Slope:
    """One call of a derivative."""

    point: np.ndarray  # the arguments
    value: np.ndarray  # of the function itself
    result: Result = "unclear"


class SlopeLog:
    """For an uncompiled run, where the arguments are concrete. The function itself is `compiled` where it can be."""

    def __init__(self, is_exhaustive: bool, compiled: Callable[[], AbstractContextManager[None]]) -> None:
        self.slopes: list[Slope] = []
        self._is_exhaustive, self._compiled = is_exhaustive, compiled
        self._calls: Counter[object] = Counter()
        self._is_checking = False
        for name in ("grad", "value_and_grad", "jacfwd", "jacrev", "jacobian"):
            substitute(jax, name, functools.partial(self._checked, name), ["equinox"])

    def _checked(self, name: str, real: AnyFunction) -> AnyFunction:
        def derivative(fun: AnyFunction, argnums: Any = 0, has_aux: bool = False, **options: Any) -> AnyFunction:
            differentiated = real(fun, argnums, has_aux=has_aux, **options)
            caller = sys._getframe(2)
            place = caller.f_code, caller.f_lineno
            chosen = [argnums] if isinstance(argnums, int) else list(argnums)

            @functools.wraps(fun, updated=())
            def call(*arguments: Any, **keywords: Any) -> Any:
                if self._is_checking or internals.is_tracing():
                    if self._is_exhaustive and not self._is_checking:
                        self.slopes.append(Slope(_EMPTY, _EMPTY))
                    return differentiated(*arguments, **keywords)

                def output(inputs: list[Any]) -> Any:
                    changed = dict(zip((index % len(arguments) for index in chosen), inputs, strict=True))
                    found = fun(*(changed.get(index, given) for index, given in enumerate(arguments)), **keywords)
                    return found[0] if has_aux or (name.endswith("grad") and isinstance(found, tuple)) else found

                self._calls[place] += 1
                inputs = [arguments[index] for index in chosen]
                is_sampled = self._is_exhaustive or self._calls[place] <= _CHECKS_PER_PLACE
                self._is_checking = True
                try:
                    if is_sampled:
                        evaluate = self._evaluator(output, inputs)
                        self.slopes.append(sample := Slope(_flat(inputs), evaluate(inputs)))
                    # The original's derivative may fail when compiled, and an exhaustive check needs its later values.
                    with nullcontext() if self._is_exhaustive else self._compiled():
                        result = differentiated(*arguments, **keywords)
                    slope = result[1] if name == "value_and_grad" else result[0] if has_aux else result
                    if not np.isfinite(_flat(slope)).all():
                        self.slopes.append(Slope(_EMPTY, _EMPTY, "not finite"))
                    elif is_sampled:
                        self.slopes[-1] = replace(sample, result=_check(evaluate, inputs, sample.value, slope))
                finally:
                    self._is_checking = False
                return result

            return call

        return derivative

    def _evaluator(self, output: AnyFunction, inputs: list[Any]) -> Callable[[list[Any]], np.ndarray]:
        jitted = jax.jit(output)

        def evaluate(inputs: list[Any]) -> np.ndarray:
            with self._compiled():
                return _flat(jitted(inputs))

        try:
            evaluate(inputs)
        except Exception:  # it needs Python's values
            return lambda inputs: _flat(output(inputs))
        return evaluate


def _check(evaluate: Callable[[list[Any]], np.ndarray], inputs: list[Any], value: np.ndarray, slope: Any) -> Result:
    leaves, structure = jax.tree.flatten(inputs)
    if not leaves or not all(jnp.issubdtype(jnp.result_type(leaf), jnp.floating) for leaf in leaves):
        return "unclear"
    generator = np.random.default_rng(0)
    results: set[Result] = set()
    for _ in range(_DIRECTIONS):
        direction = [generator.normal(size=np.shape(leaf)) * (np.abs(leaf).mean() or 1) for leaf in leaves]

        def moved(step: float, direction: list[np.ndarray] = direction) -> np.ndarray:
            shifted = (
                jnp.asarray(leaf + step * way, jnp.result_type(leaf))
                for leaf, way in zip(leaves, direction, strict=True)
            )
            return evaluate(structure.unflatten(shifted))

        results.add(_along(moved, value, np.concatenate(list(_products(slope, direction)))))
    return "differs" if "differs" in results else "unclear" if "unclear" in results else "matches"


def _products(slope: Any, direction: list[np.ndarray]) -> Iterator[np.ndarray]:
    """A Jacobian has one block for each pair of an output and an input, the inputs running fastest."""
    blocks = jax.tree.leaves(slope)
    for start in range(0, len(blocks), len(direction)):
        pairs = zip(blocks[start : start + len(direction)], direction, strict=True)
        yield np.ravel(sum(np.tensordot(np.asarray(block, float), way, np.ndim(way)) for block, way in pairs))


def _along(moved: Callable[[float], np.ndarray], value: np.ndarray, claimed: np.ndarray) -> Result:
    """Differences disprove a slope only where they agree from both sides and at two step sizes: not at a kink."""
    smooth = []
    for step in _STEPS:
        ahead, behind = (moved(step) - value) / step, (value - moved(-step)) / step
        if _is_near((ahead + behind) / 2, claimed):
            return "matches"
        smooth += [(ahead + behind) / 2] if _is_near(ahead, behind, 5 * _TOLERANCE) and ahead.any() else []
    return "differs" if len(smooth) > 1 and _is_near(smooth[0], smooth[1]) else "unclear"


def _is_near(first: np.ndarray, second: np.ndarray, tolerance: float = _TOLERANCE) -> bool:
    return bool(np.linalg.norm(first - second) <= tolerance * np.linalg.norm(second))


def _flat(tree: Any) -> np.ndarray:
    arrays = (np.asarray(leaf) for leaf in jax.tree.leaves(tree))
    return np.concatenate([_EMPTY, *(np.real(array).astype(float).ravel() for array in arrays if array.dtype.itemsize)])
