"""Facts about static arguments, and about values that should have been static."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from jaxdoctor.evidence.core import ArrayType, Site, Stack
from jaxdoctor.evidence.trees import Key
from jaxdoctor.report import Span

Kind = Literal[
    "tracer", "array", "array-like", "number", "string", "function", "tuple", "list", "dict", "set", "object"
]
Complaint = Literal[
    "declaration",  # the transformation refused its options
    "position",  # a static number lies beyond the positional arguments of a call
    "unhashable",
    "callable",  # the transformed function itself has no hash
    "untraceable",
    "metadata",  # the static parts of two pytrees could not be compared
    "nondiff",  # `custom_vjp` met a tracer among its static arguments
    "captured",  # a tracer was found among a compiled function's constants
    "attribute",  # a tracer was asked for an attribute that no array has
    "leak",
    "concrete",
]


@dataclass(frozen=True)
class Value:
    """An outline of a value and of what it holds."""

    kind: Kind
    type_name: str
    array: ArrayType | None = None
    parts: tuple[tuple[Key, Value], ...] = ()  # items, or attributes
    module: str = ""  # of its class
    libraries: frozenset[str] = frozenset()  # the packages that its class and bases come from
    hashing: Literal["none", "parts", "whole"] = "whole"  # what its hash is made from
    pytree: bool = False
    rejected: bool = False  # the very object that JAX could not trace


@dataclass(frozen=True)
class OpenCall:
    """One of the user's calls that was running when the error was raised."""

    site: Site
    values: Mapping[Span, Value]  # by the expression that passed each; what cannot be known is left out
    function: Site | None  # the user's function inside the object that was called


@dataclass(frozen=True)
class Refusal:
    """JAX raised an error that a static declaration may be behind."""

    complaint: Complaint
    stack: Stack
    calls: tuple[OpenCall, ...]  # outermost first
    hashed: str = ""  # the class of the static argument that could not be hashed
    leaf: str = ""  # the class of the part of it that has no hash
    pytrees: tuple[Value, ...] = ()  # instances of the user's own pytree classes that were within reach
    function: Value | None = None  # the transformed function that has no hash
