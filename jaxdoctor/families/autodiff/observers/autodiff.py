"""Reads the errors of JAX's differentiation."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from jaxdoctor.compat import jax_frames, messages
from jaxdoctor.compat.private import Private
from jaxdoctor.evidence.core import ArrayType, Stack
from jaxdoctor.families.autodiff import facts
from jaxdoctor.runtime import frames, jaxprs, values
from jaxdoctor.runtime.crash import Crash
from jaxdoctor.runtime.observer import Observer, ObserverContext
from jaxdoctor.runtime.trees import describe_value
from jaxdoctor.transforms import DERIVATIVES, kind_of

_RULE_CHECKS: dict[Private, Literal["jvp", "forward", "backward"]] = {
    jax_frames.CHECK_JVP_RULE: "jvp",
    jax_frames.CHECK_FORWARD_RULE: "forward",
    jax_frames.CHECK_BACKWARD_RULE: "backward",
}


class AutodiffErrors(Observer):
    def facts(self, context: ObserverContext) -> Iterator[object]:
        for crash in context.crashes:
            if crash.calls and crash.calls[-1].library == "jax" and (fact := _read(crash)):
                yield fact
                return


def _read(crash: Crash) -> object | None:
    last = crash.calls[-1]
    entries = [entry for entry in crash.transformations if kind_of(entry[1]) in DERIVATIVES]
    derivative = _derivative(crash, *entries[-1]) if entries else None
    if last.is_one_of(jax_frames.TRANSPOSE_WHILE):
        return facts.ReversedLoop(derivative, _equation_stack(crash))
    if last.is_one_of(jax_frames.JVP_OF_CUSTOM_VJP):
        return facts.ForwardThroughVjp(derivative, crash.stack)
    if check := next(filter(last.is_one_of, _RULE_CHECKS), None):
        return _unfit_rule(crash, check)
    if derivative is None:
        return None
    if last.is_one_of(jax_frames.CHECK_SCALAR):
        gradients = sum(call.is_one_of(jax_frames.GRAD_CALL) for call in crash.tail)
        return _unfit_output(crash, replace(derivative, depth=max(gradients - 1, 0)))
    if check := next(filter(last.is_one_of, jax_frames.CHECK_OUTPUT_DTYPE), None):
        return facts.UnfitOutput(derivative, "dtype", _type(check.require(last.locals, "value")))
    check = next(filter(last.is_one_of, jax_frames.CHECK_INPUT_DTYPE), None)
    if check and not check.require(last.locals, "holomorphic"):
        return _integer_input(crash, derivative, check.require(last.locals, "value"))
    if messages.NO_AUX_OUTPUT in crash.text:
        return facts.AuxMismatch(derivative, None)
    is_callback = last.is_one_of(*jax_frames.DIFFERENTIATE_CALLBACK)
    if is_callback or ("NotImplementedError" in crash.kinds and messages.NO_DERIVATIVE_RULE.search(crash.text)):
        stack = _equation_stack(crash) or crash.stack
        return facts.MissingRule(derivative, stack, is_callback, _first_sentence(crash))
    return None


def _derivative(crash: Crash, index: int, name: str) -> facts.Derivative:
    function = jax_frames.GRAD_CALL.read(crash.calls[index].locals, "function") or _local(crash, "function")
    return facts.Derivative(name, crash.stack_above(index), frames.site_of_function(function))


def _local(crash: Crash, name: str) -> Any:
    """A variable of the innermost call that `grad` or a Jacobian made."""
    owners = (
        call for call in reversed(crash.calls) if call.is_one_of(jax_frames.GRAD_CALL, *jax_frames.JACOBIAN_CALLS)
    )
    return next((jax_frames.GRAD_CALL.read(call.locals, name) for call in owners), None)


def _equation_stack(crash: Crash) -> Stack:
    """Where the user wrote the operation that JAX was transforming, which may have been traced long before."""
    reads = (partial(jax_frames.BACKWARD_PASS.read, call.locals) for call in reversed(crash.tail))
    equations = (read("equation") for read in reads if not jaxprs.is_jax_jaxpr(read("jaxpr")))
    stacks = (frames.recorded_stack(getattr(equation, "source_info", None)) for equation in equations)
    return next(filter(None, stacks), ())


def _type(value: Any) -> ArrayType | None:
    kind = next((cls for cls in (bool, int, float, complex) if issubclass(type(value), cls)), None)
    return values.array_type(value) or (ArrayType(kind.__name__, ()) if kind else None)


def _differentiated(crash: Crash) -> list[int]:
    argnums = _local(crash, "argnums")
    return [argnums] if isinstance(argnums, int) else list(argnums or ())


def _unfit_output(crash: Crash, derivative: facts.Derivative) -> facts.UnfitOutput | facts.AuxMismatch:
    output = jax_frames.CHECK_SCALAR.require(crash.calls[-1].locals, "value")
    if type_ := values.array_type(output):
        return facts.UnfitOutput(derivative, "shape", type_)
    if type(output) in (tuple, list):
        return facts.AuxMismatch(derivative, type(output).__name__)
    return facts.UnfitOutput(derivative, "container", container=type(output).__name__)


def _integer_input(crash: Crash, derivative: facts.Derivative, leaf: Any) -> facts.IntegerInput | None:
    arguments = _local(crash, "arguments") or ()
    type_ = _type(leaf)
    if type_ is None or "complex" in type_.dtype:
        return None
    leaves = [sys.modules["jax"].tree_util.tree_leaves(argument) for argument in arguments]
    floats = [["float" in getattr(_type(member), "dtype", "") for member in group] for group in leaves]
    chosen = _differentiated(crash)
    position = next((index for index in chosen if any(member is leaf for member in leaves[index])), None)
    described = () if position is None else describe_value(arguments[position]).leaves()
    return facts.IntegerInput(
        derivative,
        type_,
        position,
        is_leaf=position is not None and arguments[position] is not leaf,
        is_mixed=position is not None and any(floats[position]),
        floating=tuple(index for index, group in enumerate(floats) if index not in chosen and group and all(group)),
        is_equinox_module=position is not None and values.is_instance(arguments[position], "equinox", "Module"),
        paths=tuple(path for path, part in described if part.type and "int" in part.type.dtype),
    )


def _unfit_rule(crash: Crash, check: Private) -> facts.UnfitRule | None:
    wrapper = values.attributes(crash.calls[-2].locals.get("self"))
    candidates = (check.read(scope, "function") for scope in (crash.calls[-1].locals, wrapper))
    site = next(filter(None, map(frames.site_of_function, candidates)), None)
    structure = check.read(crash.calls[-1].locals, "inputs")
    inputs = None if structure is None else len(structure.children())
    return facts.UnfitRule(_RULE_CHECKS[check], site, inputs) if site else None


def _first_sentence(crash: Crash) -> str:
    return re.split(r"\.\s|\n", crash.text.strip())[0].rstrip(".")
