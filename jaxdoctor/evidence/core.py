"""The evidence that every rule can use. Each family adds its own kinds of fact in its `facts` module."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from jaxdoctor.report import Backend

Fact = TypeVar("Fact")


@dataclass(frozen=True)
class Site:
    """An instruction of a code object. Positions are the interpreter's: `Program.node` maps them to the user's text."""

    filename: str
    function: str  # qualified name
    first_line: int
    line: int
    end_line: int
    column: int | None = None  # in UTF-8 bytes
    end_column: int | None = None
    constant: str | None = None  # the repr of what a function returns, where that is all that tells it apart
    next_name: str | None = None  # the site is the next load of this name on the line, which has no position of its own
    digest: int | None = field(default=None, compare=False)  # of the function's code, to tell whether its text changed


Stack = tuple[Site, ...]
"""The user's frames, outermost first."""


@dataclass(frozen=True)
class ArrayType:
    dtype: str
    shape: tuple[int, ...]
    weak: bool = False

    def __str__(self) -> str:
        return f"{self.dtype}[{','.join(map(str, self.shape))}]"


@dataclass(frozen=True)
class Trace:
    """One place where a transformation traced a function, however many times."""

    transformation: str  # as the user knows it: "jax.jit", "jax.grad", "jax.lax.scan"
    stack: Stack  # of the call that started it
    function: Site | None  # the first of the user's functions to run under it
    outer: tuple[str, ...]  # the transformations around it, outermost first
    count: int
    seconds: float


@dataclass(frozen=True)
class Failure:
    """The exception that ended the cell."""

    kind: str  # its class name
    message: str  # its first line
    stack: Stack
    transformations: tuple[str, ...]  # those that were tracing, outermost first


@dataclass(frozen=True)
class Evidence:
    facts: tuple[object, ...] = ()
    traces: tuple[Trace, ...] = ()
    failure: Failure | None = None
    backend: Backend | None = None
    notes: tuple[str, ...] = ()  # what could not be observed

    def of(self, kind: type[Fact]) -> Iterator[Fact]:
        return (fact for fact in self.facts if isinstance(fact, kind))
