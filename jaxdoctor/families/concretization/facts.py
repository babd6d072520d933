"""Python asked for the value of a tracer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from jaxdoctor.evidence.core import ArrayType, Site, Stack

Demand = Literal["truth", "number", "index", "hash", "text", "array", "element", "slice", "mask", "option"]
"""What the value was wanted as. element: an item of a NumPy array. option: a size or setting of a library function."""


@dataclass(frozen=True)
class Operand:
    """What a name held in the frame that failed."""

    kind: Literal["traced", "array", "number", "numbers", "functions", "pandas", "other"]
    type: ArrayType | None = None


@dataclass(frozen=True)
class TracedArgument:
    """An input of a transformation that the value depends on."""

    transformation: str
    call: Stack
    function: Site | None
    path: str  # "steps", or "config['steps']"
    slot: int | str | None = None  # the position or keyword that it was passed by
    constant: str | None = None  # its text, where it was a hashable Python value
    field: tuple[str, str] | None = None  # the class and attribute, where the path ends in a Python value
    forwarded: bool = False  # it was a tracer already, whose own arguments are listed too


@dataclass(frozen=True)
class Provenance:
    transformation: str  # the one that made the value a placeholder
    call: Stack
    arguments: tuple[TracedArgument, ...] = ()
    draw: Site | None = None
    steps: tuple[Site, ...] = ()  # the user's operations that computed it, earliest first
    is_constant: bool = False  # it depends on no input at all


@dataclass(frozen=True)
class ValueNeeded:
    demand: Demand
    stack: Stack
    type: ArrayType
    origin: Provenance
    in_call: bool  # a function asked for it, and not the statement or operator itself
    transformations: tuple[str, ...]
    operands: Mapping[str, Operand]  # by their text
    traced: tuple[tuple[Site, str], ...]  # the locals that held tracers, in each of the user's frames
    # For what the program calls: "numpy.sin": "jax.numpy.sin", and "keras:numpy.sin": "keras.ops.sin".
    counterparts: Mapping[str, str]
    largest: int | None = None  # of a slice's bounds, where `vmap` holds all of their values
