"""Finds the draws in a jaxpr that come out the same whenever one input does, or on every call."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from jaxdoctor.evidence.core import Site
from jaxdoctor.runtime import frames
from jaxdoctor.runtime.tracing import is_jax_function

CONSTANT = -1
_SEVERAL = -2
DRAWS = ("random_bits", "random_gamma")


@dataclass(frozen=True)
class Draw:
    source: int  # the index of the only input that decides it, or CONSTANT
    site: Site | None  # the user's line; None where a library draws
    output: int | None  # the index of an output that is that very input
    source_info: Any  # where JAX recorded the draw


def draws(closed_jaxpr: Any) -> list[Draw]:
    """The first for each source."""
    jaxpr = _opened(closed_jaxpr)
    found: dict[int, Any] = {}
    _follow(jaxpr, range(len(jaxpr.invars)), None, found)
    inputs = {id(each): index for index, each in enumerate(jaxpr.invars)}
    outputs = {inputs.get(id(each)): index for index, each in enumerate(jaxpr.outvars)}
    return [
        Draw(source, _users_site(each), outputs.get(source), each.source_info)
        for source, each in found.items()
        if source != _SEVERAL
    ]


def _follow(jaxpr: Any, inputs: Sequence[int], caller: Any, found: dict[int, Any]) -> list[int]:
    """The source of each output. `caller` is the equation that called into JAX's own functions, if one has."""
    sources = dict(zip(map(id, reversed(jaxpr.invars)), reversed(inputs), strict=False))
    for equation in jaxpr.eqns:
        given = [sources.get(id(each), CONSTANT) for each in equation.invars]
        name = equation.primitive.name
        if name in DRAWS:
            found.setdefault(given[0], caller or equation)
        varying = set(given) - {CONSTANT}
        has_hidden_input = equation.effects or name in ("axis_index", "pure_callback")
        merged = _SEVERAL if len(varying) > 1 or has_hidden_input else next(iter(varying), CONSTANT)
        results = [merged] * len(equation.outvars)
        for inner in inner_jaxprs(equation):
            returned = _follow(inner, given, (caller or equation) if is_jax_own(inner) else None, found)
            if name == "jit" and len(returned) == len(results):
                results = returned
        sources.update(zip(map(id, equation.outvars), results, strict=True))
    return [sources.get(id(each), CONSTANT) for each in jaxpr.outvars]


def is_jax_own(jaxpr: Any) -> bool:
    """It is traced from one of JAX's functions, so its equations do not name the user's line."""
    return is_jax_function(jaxpr.debug_info.func_src_info or "")


def inner_jaxprs(equation: Any) -> Iterator[Any]:
    """Each takes the last of the equation's operands."""
    parameters = equation.params
    given = (parameters.get(name) for name in ("jaxpr", "call_jaxpr", "body_jaxpr"))
    return (_opened(each) for each in (*given, *parameters.get("branches", ())) if hasattr(each, "eqns"))


def _opened(jaxpr: Any) -> Any:
    return getattr(jaxpr, "jaxpr", jaxpr)


def _users_site(equation: Any) -> Site | None:
    for code, offset in frames.recorded_instructions(equation.source_info):
        if frames.library_of(code.co_filename) != "jax":
            return frames.site_at(code, offset) if frames.is_user(code) else None
    return None
