"""Finds the draws in a jaxpr that come out the same whenever one input does, or on every call."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from jaxdoctor.evidence.core import Site
from jaxdoctor.runtime import frames, jaxprs

CONSTANT = -1
_SEVERAL = -2
DRAWS = ("random_bits", "random_gamma")


@dataclass(frozen=True)
class TracedDraw:
    source: int  # the index of the only input that decides it, or CONSTANT
    site: Site | None  # the user's line; None where a library draws
    output: int | None  # the index of an output that is that very input
    source_info: Any  # where JAX recorded the draw


def draws(closed_jaxpr: Any) -> list[TracedDraw]:
    """The first draw that each input decides alone, and the first that no input decides."""
    jaxpr = jaxprs.opened(closed_jaxpr)
    found: dict[int, Any] = {}

    def source_of(equation: Any, given: list[int], written: Any) -> int:
        if (name := equation.primitive.name) in DRAWS:
            found.setdefault(given[0], written)
        varying = set(given) - {CONSTANT}
        has_hidden_input = equation.effects or name in ("axis_index", "pure_callback")
        return _SEVERAL if len(varying) > 1 or has_hidden_input else next(iter(varying), CONSTANT)

    jaxprs.propagate(jaxpr, range(len(jaxpr.invars)), source_of, CONSTANT)
    inputs = {id(variable): index for index, variable in enumerate(jaxpr.invars)}
    outputs = {inputs.get(id(variable)): index for index, variable in enumerate(jaxpr.outvars)}
    return [
        TracedDraw(source, _users_site(equation), outputs.get(source), equation.source_info)
        for source, equation in found.items()
        if source != _SEVERAL
    ]


def _users_site(equation: Any) -> Site | None:
    for code, offset in frames.recorded_instructions(equation.source_info):
        if frames.library_of(code.co_filename) != "jax":
            return frames.site_at(code, offset) if frames.is_user(code) else None
    return None
