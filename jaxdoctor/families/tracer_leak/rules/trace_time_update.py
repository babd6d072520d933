"""State that feeds a compiled function's result is updated only while the function is traced.

`step += 1` runs once for each trace, not once for each call, so the compiled function keeps the first value for good.
A counter that only counts traces, and does not reach the result, is no fault. One that counts how often a branch is
taken is: every branch is traced once, whichever is taken.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.tracer_leak.facts import TraceTimeUpdate
from jaxdoctor.families.tracer_leak.rules import _locating, _messages, _patches
from jaxdoctor.source import loops, stores, syntax
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault, innermost
from jaxdoctor.transforms import BRANCHES, kind_of

WRONG = """
import jax

step = 0

@jax.jit
def decayed(rate):
    global step
    step += 1
    return rate / step

rates = [decayed(1.0) for _ in range(3)]
"""

RIGHT = """
import jax

@jax.jit
def decayed(rate, step):
    return rate / step

rates = [decayed(1.0, step) for step in (1, 2, 3)]
"""

_REPORTING = ("print", "debug", "info", "warning", "warn", "log", "append")


class _Update(NamedTuple):
    fact: TraceTimeUpdate
    read: ast.expr
    store: stores.Store


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    updates = list(evidence.of(TraceTimeUpdate))
    leaking = (
        {located.store.function for located in _locating.locate(evidence, program) if located.store}
        if updates
        else set()
    )
    # The updates of one transformation, in all of its branches, are mended together.
    groups: dict[object, dict[ast.expr, _Update]] = {}
    for update in filter(None, (_update(fact, program) for fact in updates)):
        origin = update.fact.origin
        if update.store.function not in leaking:
            groups.setdefault((origin.transformation, origin.started_at), {}).setdefault(update.store.node, update)
    for group in groups.values():
        (fact, read, store), *others = group.values()
        is_own_update = syntax.statement(read) is syntax.statement(store.node)
        yield Fault(
            f"`{syntax.brief(store.place)}` is updated only while `{fact.origin.transformation}` traces",
            store.node,
            f"went from {fact.before} to {fact.after}, once" if fact.after else "is left holding a tracer",
            [
                (None if is_own_update else read, "compiled in as a constant"),
                *((other.store.node, "and so is this") for other in others),
                *_messages.traced_here(fact.origin, program),
            ],
            notes=[
                f"{_messages.function_name(fact.origin, program)} runs its Python once, so the update is not repeated."
            ],
            advice=_messages.how_to_return(fact.origin),
            patches=_patches.for_store(list(group), fact.origin, program),
        )


def _update(fact: TraceTimeUpdate, program: Program) -> _Update | None:
    read, traced = program.node(fact.read), _locating.functions_traced_by(fact.origin, program)
    if not isinstance(read, ast.expr):
        return None
    keys = stores.keys_of(read)
    made = (store for function in traced for store in stores.in_function(function))
    written = [store for store in made if store.keys[-1] == keys[-1] or store.keys == keys[: len(store.keys)]]
    # A plain assignment beside the update puts the state in place on entry: it is threaded.
    if not written or not all(store.reads_itself for store in written):
        return None
    is_unused = syntax.statement(read) is syntax.statement(written[0].node) or _only_reports(read)
    if fact.after is not None and is_unused and not _tallies_branch(fact, program):
        return None
    return _Update(fact, read, written[0])


def _tallies_branch(fact: TraceTimeUpdate, program: Program) -> bool:
    """A count of how often a branch is taken, though every branch is traced whether it is taken or not."""
    choice = innermost(program, fact.origin.started_at)
    may_repeat = choice is not None and (syntax.function(choice) is not None or loops.is_repeated(choice))
    return kind_of(fact.origin.transformation) in BRANCHES and may_repeat


def _only_reports(read: ast.expr) -> bool:
    """Whether the value is printed, logged or asserted, and so stays out of the result."""
    match syntax.statement(read):
        case ast.Expr(value=ast.Call(func=called)):
            return not isinstance(called, ast.Attribute) or called.attr in _REPORTING
        case ast.If(body=body, orelse=[]):
            return all(isinstance(statement, ast.Raise | ast.Expr) for statement in body)
        case statement:
            return isinstance(statement, ast.Assert | ast.Raise)
