"""The patches of the tracer-leak rules: lazy builders, likeliest first."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence

from jaxdoctor.evidence.state import ForeignMutation, Leak, LostUpdate, Origin
from jaxdoctor.report import Patch
from jaxdoctor.source.program import Program

Builders = list[Callable[[], Patch]]


def for_store(stores: Sequence[ast.expr], origin: Origin, program: Program) -> Builders:
    return []


def for_cache(at: ast.AST, origin: Origin, program: Program) -> Builders:
    return []


def for_lost_update(fact: LostUpdate, store: ast.expr | None, program: Program) -> Builders:
    return []


def for_foreign_mutation(fact: ForeignMutation, program: Program) -> Builders:
    return []


def for_library_state(leak: Leak, at: ast.AST, program: Program) -> Builders:
    return []


def for_numpyro_module(arrays: Sequence[ast.expr], program: Program) -> Builders:
    return []
