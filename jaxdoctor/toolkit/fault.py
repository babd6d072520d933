"""What a rule yields."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jaxdoctor.evidence.core import Stack
from jaxdoctor.report import Patch, Severity, Span
from jaxdoctor.source.program import Program

Place = ast.AST | Span


@dataclass(frozen=True)
class Fault:
    """A finding before it is named and its patches are built. Texts put the user's names and code in `backticks`."""

    message: str  # a lowercase fact
    at: Place  # what to change
    label: str = ""
    labels: Sequence[tuple[Place | None, str]] = ()  # one without a place is dropped
    table: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()
    advice: str = ""
    severity: Severity = "error"
    explains_error: bool = False
    patches: Sequence[Callable[[], Patch]] = ()  # likeliest first; each may raise Decline
    rivals: Sequence[Fault] = ()  # other causes that the evidence allows; the first patch of each mends it alone


class Cure(NamedTuple):
    """A fault that can be mended in several places is shown at the place of its likeliest patch."""

    at: ast.AST | None
    label: str
    build: Callable[[], Patch]


def innermost(program: Program, stack: Stack) -> ast.AST | None:
    """The node of the deepest frame whose text is still there."""
    return next(filter(None, map(program.node, reversed(stack))), None)
