"""Finds which axes must have one size, by following them through the traced operations.

Two axes that merely happen to be equally long stay apart, so a patch never takes its shape from an unrelated array.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from jaxdoctor.compat import jax_objects
from jaxdoctor.evidence.trees import Tree
from jaxdoctor.runtime import jaxprs, values

_MOST_EQUATIONS = 20_000
_MOST_HISTORY = 16  # operations that are followed back from a tracer
_MOST_COMPARED = 1000  # elements of two NumPy arrays
_CALLS = ("jit", "pjit", "closed_call", "custom_jvp_call", "custom_vjp_call", "checkpoint", "remat2")


@dataclass(frozen=True)
class Axis:
    size: int
    number: int


Axes = Sequence[Axis]


class Dimensions:
    """Groups axes into dimensions. Ask for the `label` of a tree only after every operation has been followed."""

    def __init__(self) -> None:
        self._parents: list[int] = []
        self._seen: dict[int, tuple[Any, Axes]] = {}
        self._budget = _MOST_EQUATIONS

    def of(self, value: Any, history: int = _MOST_HISTORY) -> Axes:
        """The axes of a live array or tracer."""
        is_staged = type(value).__name__ == jax_objects.JAXPR_TRACER
        key = value.val if is_staged else value
        if id(key) not in self._seen and is_staged and history and (equation := value.parent) is not None:
            made = self._apply(equation, [self.of(tracer, history - 1) for tracer in equation.in_tracers])
            self._seen |= {id(var): (var, axes) for var, axes in zip(equation.outvars, made, strict=True)}
        if id(key) not in self._seen:
            self._seen[id(key)] = key, self._copied_from(value) or self.fresh(value)
        return self._seen[id(key)][1]

    def fresh(self, value: Any) -> Axes:
        kind = values.array_type(value)
        return [self._new(size) for size in kind.shape] if kind else []

    def run(self, jaxpr: Any, inputs: Sequence[Axes]) -> list[Axes]:
        """The axes of a jaxpr's outputs, given those of its inputs."""
        variables = jaxprs.opened(jaxpr).invars
        inputs = [axes or self.fresh(variable.aval) for axes, variable in zip(inputs, variables, strict=True)]
        return jaxprs.evaluate(jaxpr, inputs, self._apply, lambda other: self.fresh(other.aval), max(self._budget, 0))

    def join_alike(self, trees: Sequence[Tree], axes: Sequence[Sequence[Axes]]) -> None:
        """Where trees that must agree have leaves of one shape, that is no accident."""
        for path, leaf in trees[0].leaves():
            for tree, own in zip(trees[1:], axes[1:], strict=True):
                other = tree.at(path)
                if other and other.type and leaf.type and other.type.shape == leaf.type.shape:
                    for pair in zip(axes[0][leaf.index or 0], own[other.index or 0], strict=True):
                        self._join(*pair)

    def label(self, tree: Tree, axes: Sequence[Axes]) -> Tree:
        """Gives each leaf its `dimensions`."""
        if tree.index is not None:
            return replace(tree, dimensions=tuple(self._root(axis.number) for axis in axes[tree.index]))
        return replace(tree, children={key: self.label(child, axes) for key, child in tree.children.items()})

    def _apply(self, equation: Any, inputs: Sequence[Axes]) -> list[Axes]:
        self._budget -= 1
        inner = equation.params.get("jaxpr") or equation.params.get("call_jaxpr")
        if equation.primitive.name in _CALLS and len(jaxprs.opened(inner).invars) == len(inputs):
            return self.run(inner, inputs)
        outputs = [self.fresh(variable.aval) for variable in equation.outvars]
        for output in outputs:
            for first, second in _tied(equation.primitive.name, equation.params, inputs, output):
                self._join(first, second)
        return outputs

    def _copied_from(self, value: Any) -> Axes | None:
        """JAX copies a NumPy array that it closes over, so only the contents can tell that two are the same."""
        import numpy as np

        def is_numeric(array: Any) -> bool:
            is_host = values.is_instance(array, "numpy", "ndarray") or type(array).__name__.endswith("NdArray")
            return is_host and array.dtype.kind in "biufc"

        def sample(array: Any) -> Any:
            return np.asarray(array).flat[:: max(math.prod(array.shape) // _MOST_COMPARED, 1)]

        for held, axes in self._seen.values() if is_numeric(value) else ():
            is_alike = is_numeric(held) and held.shape == value.shape
            if is_alike and np.allclose(sample(held), sample(value), atol=0, equal_nan=True):
                return axes
        return None

    def _new(self, size: int) -> Axis:
        self._parents.append(len(self._parents))
        return Axis(size, self._parents[-1])

    def _join(self, first: Axis, second: Axis) -> None:
        if first.size == second.size:
            self._parents[self._root(second.number)] = self._root(first.number)

    def _root(self, number: int) -> int:
        while self._parents[number] != number:
            self._parents[number] = self._parents[self._parents[number]]
            number = self._parents[number]
        return number


def _tied(primitive: str, params: Any, inputs: Sequence[Axes], output: Axes) -> Iterable[tuple[Axis, Axis]]:
    """The pairs of axes that an operation ties together, if their sizes are equal."""
    arrays = [axes for axes in inputs if axes]
    if not arrays:
        return ()
    first = arrays[0]
    if primitive == "broadcast_in_dim":
        return zip(first, (output[axis] for axis in params["broadcast_dimensions"]), strict=False)
    if primitive == "transpose":
        return zip((first[axis] for axis in params["permutation"]), output, strict=True)
    if primitive == "dot_general":
        return _tied_by_product(params["dimension_numbers"], inputs[0], inputs[1], output)
    if primitive == "squeeze" or (primitive.startswith(("reduce_", "argm")) and "axes" in params):
        return zip(_without(first, params["dimensions" if primitive == "squeeze" else "axes"]), output, strict=False)
    if all(len(axes) == len(output) for axes in arrays) and not primitive.startswith(
        ("conv_", "scan", "while", "cond")
    ):
        return (pair for axes in arrays for pair in zip(axes, output, strict=True))
    # For any other operation, an axis is followed only if no second one has its size.
    given = [axis for axes in arrays for axis in axes if axis.size > 1]
    sizes = [axis.size for axis in given]
    return ((given[sizes.index(axis.size)], axis) for axis in output if sizes.count(axis.size) == 1)


def _tied_by_product(numbers: Any, left: Axes, right: Axes, output: Axes) -> list[tuple[Axis, Axis]]:
    (left_summed, right_summed), (left_batch, right_batch) = numbers
    left_shared, right_shared = (*left_batch, *left_summed), (*right_batch, *right_summed)
    kept = [*(left[axis] for axis in left_batch), *_without(left, left_shared), *_without(right, right_shared)]
    shared = ((left[first], right[second]) for first, second in zip(left_shared, right_shared, strict=True))
    return [*zip(kept, output, strict=True), *shared]


def _without(axes: Axes, positions: Sequence[int]) -> list[Axis]:
    return [axis for position, axis in enumerate(axes) if position not in positions]
