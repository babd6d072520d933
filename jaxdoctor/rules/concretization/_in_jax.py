"""Mends the place that failed, and with it those around it that would stop the next run."""

from __future__ import annotations

import ast
from collections.abc import Callable
from contextlib import suppress

from jaxdoctor.report import Edit, Span
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.expressions import Rewriter
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rules.concretization import _cond, _forks, _where
from jaxdoctor.rules.concretization._forks import Fork
from jaxdoctor.rules.concretization._host_calls import HostCalls
from jaxdoctor.rules.concretization._logic import ArrayLogic
from jaxdoctor.rules.concretization._need import Need
from jaxdoctor.source import syntax

Conversion = Callable[[Fork, ArrayLogic], list[str]]


def for_truth(logic: ArrayLogic, convert: Conversion = _where.with_where) -> list[Edit]:
    """`convert` rewrites each `if` statement."""
    asker = logic.asker
    if isinstance(asker, ast.If):
        fork = Fork.at(asker)
        return _with_the_rest(fork.replace(convert(fork, logic)), fork.last, logic, convert)
    if logic.text(asker) == syntax.text(asker):
        raise Decline("JAX has no counterpart")
    return _with_the_rest([], asker, logic, convert)


def for_host_call(need: Need) -> list[Edit]:
    edits: list[Edit] = []
    for scope in need.scopes:
        imports = Imports(scope)
        edits += [*Rewriter(HostCalls(need, imports).convert).edits([scope]), *imports.edits]
    if not _touches(edits, syntax.span(need.node)):
        raise Decline("JAX has no counterpart")

    def convert(fork: Fork, logic: ArrayLogic) -> list[str]:
        return (_cond.with_cond if _cond.suits(need, fork.statement) else _where.with_where)(fork, logic)

    near = _with_the_rest([], need.node, ArrayLogic(need, need.node), convert)
    return near + [edit for edit in edits if not _touches(near, edit.span)]


def _with_the_rest(done: list[Edit], at: ast.AST, logic: ArrayLogic, convert: Conversion) -> list[Edit]:
    """Adds the `if`s from a node on, and the expressions of its function. The next run reports what is declined."""
    edits, function, statement = list(done), syntax.function(at), syntax.statement(at)
    rest = syntax.following(statement) if done else [statement, *syntax.following(statement)]
    for fork in _forks.traced_forks(rest if isinstance(function, ast.FunctionDef) else [], logic):
        with suppress(Decline):
            edits += fork.replace(convert(fork, logic))
    for part in syntax.body(function) if function else [at]:
        with suppress(Decline):
            edits += [edit for edit in logic.edits([part]) if not _touches(edits, edit.span)]
    return [*edits, *logic.imports.edits]


def _touches(edits: list[Edit], span: Span) -> bool:
    others = (edit.span for edit in edits if edit.span.origin == span.origin)
    return any(other.start == span.start or (other.start < span.end and span.start < other.end) for other in others)
