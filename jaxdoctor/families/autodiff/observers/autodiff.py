"""Reads the errors of JAX's differentiation."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

from jaxdoctor.evidence.core import ArrayType, Stack
from jaxdoctor.families.autodiff import facts
from jaxdoctor.runtime import frames, jaxprs, values
from jaxdoctor.runtime.crash import Crash
from jaxdoctor.runtime.observer import Observer, ObserverContext
from jaxdoctor.runtime.trees import describe_value
from jaxdoctor.transforms import DERIVATIVES, kind_of

_RULE_CHECKS: dict[str, Literal["jvp", "forward", "backward"]] = {
    "_flatten_jvp": "jvp",
    "_flatten_fwd": "forward",
    "_flatten_bwd": "backward",
}
_NO_RULE = re.compile(r"Differentiation rule|[Dd]erivatives? of|JVP|[Tt]ranspose rule|cannot be differentiated")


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
    if last.name == "_while_transpose_error":
        return facts.ReversedLoop(derivative, _equation_stack(crash))
    if last.name == "raise_custom_vjp_error_on_jvp":
        return facts.ForwardThroughVjp(derivative, crash.stack)
    if last.name in _RULE_CHECKS:
        return _unfit_rule(crash)
    if derivative is None:
        return None
    if last.name == "_check_scalar":
        gradients = sum(call.name == "value_and_grad_f" for call in crash.tail)
        return _unfit_output(crash, replace(derivative, depth=max(gradients - 1, 0)))
    if last.name.startswith("_check_output_dtype"):
        return facts.UnfitOutput(derivative, "dtype", _type(last.locals["x"]))
    if last.name.startswith("_check_input_dtype") and not last.locals.get("holomorphic"):
        return _integer_input(crash, derivative)
    if "expected function with aux output" in crash.text:
        return facts.AuxMismatch(derivative, None)
    is_callback = "callback" in last.name and ("jvp" in last.name or "transpose" in last.name)
    if is_callback or ("NotImplementedError" in crash.kinds and _NO_RULE.search(crash.text)):
        stack = _equation_stack(crash) or crash.stack
        return facts.MissingRule(derivative, stack, is_callback, _first_sentence(crash))
    return None


def _derivative(crash: Crash, index: int, name: str) -> facts.Derivative:
    function = crash.calls[index].locals.get("fun") or _local(crash, "fun")
    return facts.Derivative(name, crash.stack_above(index), frames.site_of_function(function))


def _local(crash: Crash, name: str) -> Any:
    """A variable of the innermost call that `grad` or a Jacobian made."""
    owners = (call for call in reversed(crash.calls) if call.name in ("value_and_grad_f", "jacfun"))
    return next((call.locals.get(name) for call in owners), None)


def _equation_stack(crash: Crash) -> Stack:
    """Where the user wrote the operation that JAX was transforming, which may have been traced long before."""
    scopes = (call.locals for call in reversed(crash.tail))
    equations = (scope.get("eqn") for scope in scopes if not jaxprs.is_jax_jaxpr(scope.get("jaxpr")))
    return next(filter(None, (frames.recorded_stack(getattr(each, "source_info", None)) for each in equations)), ())


def _type(value: Any) -> ArrayType | None:
    kind = next((cls for cls in (bool, int, float, complex) if issubclass(type(value), cls)), None)
    return values.array_type(value) or (ArrayType(kind.__name__, ()) if kind else None)


def _differentiated(crash: Crash) -> list[int]:
    argnums = _local(crash, "argnums")
    return [argnums] if isinstance(argnums, int) else list(argnums or ())


def _unfit_output(crash: Crash, derivative: facts.Derivative) -> facts.UnfitOutput | facts.AuxMismatch:
    output = crash.calls[-1].locals["x"]
    if type_ := values.array_type(output):
        return facts.UnfitOutput(derivative, "shape", type_)
    if type(output) in (tuple, list):
        return facts.AuxMismatch(derivative, type(output).__name__)
    return facts.UnfitOutput(derivative, "container", container=type(output).__name__)


def _integer_input(crash: Crash, derivative: facts.Derivative) -> facts.IntegerInput | None:
    leaf, arguments = crash.calls[-1].locals["x"], _local(crash, "args") or ()
    type_ = _type(leaf)
    if type_ is None or "complex" in type_.dtype:
        return None
    leaves = [sys.modules["jax"].tree_util.tree_leaves(each) for each in arguments]
    floats = [["float" in getattr(_type(each), "dtype", "") for each in group] for group in leaves]
    chosen = _differentiated(crash)
    position = next((index for index in chosen if any(each is leaf for each in leaves[index])), None)
    described = () if position is None else describe_value(arguments[position]).leaves()
    return facts.IntegerInput(
        derivative,
        type_,
        position,
        is_leaf=position is not None and arguments[position] is not leaf,
        is_mixed=position is not None and any(floats[position]),
        floating=tuple(index for index, group in enumerate(floats) if index not in chosen and group and all(group)),
        is_equinox_module=position is not None and values.is_instance(arguments[position], "equinox", "Module"),
        paths=tuple(path for path, each in described if each.type and "int" in each.type.dtype),
    )


def _unfit_rule(crash: Crash) -> facts.UnfitRule | None:
    last = crash.calls[-1]
    candidates = (last.locals.get("f"), values.attributes(crash.calls[-2].locals.get("self")).get("f"))
    site = next(filter(None, map(frames.site_of_function, candidates)), None)
    inputs = len(last.locals["in_tree"].children()) if "in_tree" in last.locals else None
    return facts.UnfitRule(_RULE_CHECKS[last.name], site, inputs) if site else None


def _first_sentence(crash: Crash) -> str:
    return re.split(r"\.\s|\n", crash.text.strip())[0].rstrip(".")
