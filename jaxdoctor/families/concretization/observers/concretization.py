"""Reads an error for the tracer whose value was needed, and for what it was needed as."""

from __future__ import annotations

import ast
import dis
import importlib
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from types import FunctionType
from typing import Any

from jaxdoctor.compat import jax_frames, jax_objects, messages
from jaxdoctor.families.concretization.facts import Demand, Operand, ValueNeeded
from jaxdoctor.families.concretization.observers import provenance
from jaxdoctor.runtime import objects, values
from jaxdoctor.runtime.crash import Call, Crash
from jaxdoctor.runtime.observer import Observer, ObserverContext
from jaxdoctor.source import names, syntax
from jaxdoctor.source.program import Program

_CONVERSIONS: dict[str, Demand] = {
    "__bool__": "truth",
    "__index__": "index",
    "__array__": "array",
    **dict.fromkeys(("__int__", "__float__", "__complex__", jax_frames.ARRAY_ITEM.name, "tolist"), "number"),
}
# These are raised in C, so that only their text tells.
_NATIVE_ERRORS: dict[str, Demand] = {
    "unhashable type": "hash",
    "format": "text",
    "expected a sequence of integers": "array",
    "cannot be interpreted as an integer": "index",
}
_HOST_MODULES = {"numpy": "jax.numpy", "math": "jax.numpy", "scipy": "jax.scipy"}
_RENAMED = {
    "math.erf": "jax.scipy.special.erf",
    "math.erfc": "jax.scipy.special.erfc",
    "math.gamma": "jax.scipy.special.gamma",
    "math.lgamma": "jax.scipy.special.gammaln",
    "math.factorial": "jax.scipy.special.factorial",
    "numpy.trapz": "jax.numpy.trapezoid",
}
_MOST_ITEMS = 64
_MOST_DEPTH = 4
_MOST_OBJECTS = 250_000


class Concretization(Observer):
    def facts(self, context: ObserverContext) -> Iterator[ValueNeeded]:
        for crash in reversed(context.crashes):
            users = [call for call in crash.calls if call.is_user]
            node = context.program.node(users[-1].site) if users and crash.transformations else None
            if node is None:
                continue
            demand, tracers = _demand(crash, users[-1], node)
            origin = provenance.origin(tracers, crash) if tracers else None
            if demand and origin and (type_ := values.array_type(tracers[0])):
                caller = users[-1]
                yield ValueNeeded(
                    demand,
                    crash.stack,
                    type_,
                    origin,
                    in_call="CALL" in dis.opname[caller.frame.f_code.co_code[_instruction(caller)]],
                    transformations=tuple(name for _, name in crash.transformations),
                    operands=_operands(node, caller),
                    traced=tuple(pair for call in users for pair in _traced_locals(call)),
                    counterparts=dict(_counterparts(context.program)),
                    largest=_largest(tracers) if demand == "slice" else None,
                )
                return


def _largest(bounds: list[Any]) -> int | None:
    while any(type(bound).__name__ == jax_objects.BATCH_TRACER for bound in bounds):
        bounds = [bound.val if type(bound).__name__ == jax_objects.BATCH_TRACER else bound for bound in bounds]
    if any(map(values.is_tracer, bounds)):
        return None
    import jax

    return max(int(jax.device_get(bound).max(initial=0)) for bound in bounds)


def _instruction(call: Call) -> int:
    """A frame may stand in the inline cache that follows its instruction."""
    code, offset = call.frame.f_code.co_code, call.offset
    while offset > 0 and dis.opname[code[offset]] == "CACHE":
        offset -= 2
    return offset


def _demand(crash: Crash, caller: Call, node: ast.AST) -> tuple[Demand | None, list[Any]]:
    tail = [call for call in crash.tail if not call.is_one_of(jax_frames.TRACER_METHOD)]
    if "AttributeError" in crash.kinds and isinstance(node, ast.Attribute) and node.attr == "numpy":  # as in TensorFlow
        return "array", _nearest(crash.tail)
    if not tail or "unsupported operand type(s) for *: 'list'" in crash.text:
        return _native_demand(crash), _tracers(_on_line(node, caller))
    is_refusal = bool({"ConcretizationTypeError", "TracerArrayConversionError"} & crash.kinds)
    asked = [call for call in tail if call.library == "jax" and call.name in _CONVERSIONS]
    if "NonConcreteBooleanIndexError" in crash.kinds:
        return "mask", [tracer for tracer in _nearest(tail) if tracer.aval.dtype == bool]
    if "IndexError" in crash.kinds and messages.DYNAMIC_SLICE in crash.text:
        found = (_tracers(call.locals.values(), only_slices=True) for call in reversed(tail))
        return "slice", next(filter(None, found), [])
    if asked and asked[-1] in tail[-2:]:
        demand = _CONVERSIONS[asked[-1].name]
        if tail[0].library in ("numpy", "scipy") or _is_in_pandas(tail):
            demand = "array"
        elif asked[-1] is not tail[0] and (demand != "array" or tail[0].library == "jax"):
            demand = "option"
        return demand, _nearest(asked[-1:])
    if is_refusal or (tail[-1].is_one_of(*jax_frames.CHECK_SIZES) and "Tracer" in crash.text):
        return "option", _nearest(tail)
    if tail[-1].is_one_of(jax_frames.RECORD_EQUATION) and "Tracer" in crash.text:  # it hashes the options
        return "option", _tracers([jax_frames.RECORD_EQUATION.read(tail[-1].locals, "options")])
    return None, []


def _is_in_pandas(tail: list[Call]) -> bool:
    return str(tail[0].frame.f_globals.get("__name__")).startswith("pandas.")


def _native_demand(crash: Crash) -> Demand | None:
    if "setting an array element with a sequence" in crash.text:
        return "element"
    if "Tracer" not in crash.text or "TypeError" not in crash.kinds:
        return None
    return (
        "option"
        if crash.tail
        else next((demand for text, demand in _NATIVE_ERRORS.items() if text in crash.text), None)
    )


def _nearest(calls: Iterable[Call]) -> list[Any]:
    """The tracers of the deepest frame that holds any."""
    return next(filter(None, (_tracers(call.locals.values()) for call in reversed(list(calls)))), [])


def _tracers(held: Iterable[Any], only_slices: bool = False) -> list[Any]:
    """Those among the values, or in their containers. `only_slices` keeps those that bound a slice."""
    walk = objects.Walk(_members, _MOST_OBJECTS, _MOST_DEPTH)
    found = (node for value in held for node in walk.depth_first(value) if values.is_tracer(node.value))
    return [node.value for node in found if not only_slices or node.kind == "bound"]


def _members(value: Any) -> Iterable[objects.Member]:
    if type(value) is slice:
        return [("bound", name, getattr(value, name)) for name in ("start", "stop", "step")]
    return objects.items(value, _MOST_ITEMS)


def _on_line(node: ast.AST, caller: Call) -> list[Any]:
    scope = values.scope_of(caller.frame)
    match node:
        case ast.Subscript(ctx=ast.Store()) | ast.Constant():  # Python 3.11 gives an f-string's parts one position
            node = syntax.statement(node)
        case ast.Subscript(slice=key):
            node = key
    return [values.evaluate(part, scope) for part in ast.walk(node)]


def _operands(node: ast.AST, caller: Call) -> dict[str, Operand]:
    scope = values.scope_of(caller.frame)
    named = (part for part in ast.walk(syntax.function(node) or node) if hasattr(part, "ctx"))
    held = {ast.unparse(part): values.evaluate(part, scope) for part in named}
    return {text: _operand(value) for text, value in held.items() if value is not values.MISSING}


def _operand(value: Any) -> Operand:
    if type_ := values.array_type(value):
        return Operand("traced" if values.is_tracer(value) else "array", type_)
    if type(value) in (bool, int, float, complex):
        return Operand("number")
    if any(values.is_instance(value, "pandas", name) for name in ("Series", "DataFrame", "Index")):
        return Operand("pandas")
    if type(value) in (list, tuple) and value:
        members = value[:_MOST_ITEMS]
        if all(_operand(member).kind in ("traced", "array", "number", "numbers") for member in members):
            return Operand("numbers")
        if all(
            type(member) in (FunctionType, partial) or values.unwrap(member) or _is_ufunc(member) for member in members
        ):
            return Operand("functions")
    return Operand("other")


def _is_ufunc(value: object) -> bool:
    return values.is_instance(value, "jax.numpy", "ufunc")


def _traced_locals(call: Call) -> list[tuple[Any, str]]:
    if call.name == "<module>":
        return []
    return [(call.site, name) for name, value in call.locals.items() if _tracers([value])]


def _counterparts(program: Program) -> Iterator[tuple[str, str]]:
    for qualified in set(map(names.maker, program.nodes(ast.Call))):
        library, _, rest = qualified.partition(".")
        if library in _HOST_MODULES and not rest.startswith("random."):
            counterpart = _RENAMED.get(qualified, f"{_HOST_MODULES[library]}.{rest}")
            if _exists(counterpart):
                yield qualified, counterpart
            if library == "numpy" and "keras" in sys.modules and _exists(f"keras.ops.{rest}"):
                yield f"keras:{qualified}", f"keras.ops.{rest}"


def _exists(qualified: str) -> bool:
    module, _, name = qualified.rpartition(".")
    try:
        return hasattr(importlib.import_module(module), name)
    except ImportError:
        return False
