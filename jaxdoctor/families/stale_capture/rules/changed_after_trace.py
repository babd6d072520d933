"""A compiled function keeps the old value of something that it reads from outside.

`jax.jit` runs the Python once. Globals, closures, attributes of a static `self` and the helpers that it calls are built
into the program as they are at that moment, and later calls do not look at them again. Pass them as arguments.
`lax.scan`, `lax.fori_loop`, `lax.while_loop` and `odeint` do the same with a function that they have been given before.
Keras compiles a model's step, so a setting that a callback changes must be a `keras.Variable`.

It is a hint where the results before and after the change are only shown, as in a lesson.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.stale_capture.facts import ChangedValue, StaleCapture
from jaxdoctor.families.stale_capture.rules import _assignments, _patches, _reads
from jaxdoctor.families.stale_capture.rules._reads import StaleRead
from jaxdoctor.source import loops, syntax, transformations
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault, innermost

WRONG = """
import jax

rate = 1.0

@jax.jit
def scale(x):
    return rate * x

before = scale(3.0)
rate = 2.0
after = scale(3.0)
"""

RIGHT = """
import jax

@jax.jit
def scale(x, rate):
    return rate * x

before = scale(3.0, 1.0)
after = scale(3.0, 2.0)
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for fact in evidence.of(StaleCapture):
        function = program.function(fact.function)
        if function is None:
            continue
        readers = filter(None, (program.function(change.read) for change in fact.changes))
        traced = transformations.reachable(function, *readers)
        found = [
            (change, read)
            for change in fact.changes
            if (read := _reads.named(change, program)) and _reads.matters(change, read, traced)
        ]
        if found and (fault := _fault(fact, function, _reads.distinct(found), traced, program)):
            yield fault


def _fault(
    fact: StaleCapture,
    function: syntax.Function,
    found: list[StaleRead],
    traced: list[syntax.Function],
    program: Program,
) -> Fault | None:
    (change, read), call = found[0], innermost(program, fact.called_at)
    assignment = _assignments.ignored(change, read, call, traced)
    holders = (assignment, *syntax.ancestors(assignment)) if assignment else ()
    is_in_loop = call is not None and any(loop.node in holders for loop in loops.around(call))
    if not fact.was_seen and not is_in_loop:
        return None
    owner = "a compiled function" if isinstance(function, ast.Lambda) else f"the compiled `{function.name}`"
    why = "A compiled function runs its Python once"
    advice = "Pass what changes as an argument, or compile the function anew after the change."
    if fact.by_keras:
        owner, advice = "the step that Keras compiled", "Keep what changes in a `keras.Variable`, and `assign` to it."
    if fact.loop:
        why = f"`{fact.loop}` traces a function once, even with no `jit`"
    both = [site for site in (innermost(program, fact.traced_at), call) if site]
    is_lesson = len(both) == 2 and all(map(_is_shown, both)) and not is_in_loop
    return Fault(
        f"{owner} keeps the old value of {_reads.described(change, read)}",
        _reads.in_helper(change, read, traced) or read,
        "read once, when it was traced",
        [
            (assignment, "this change is ignored"),
            (call, "called again, with no new trace"),
            *((other, "out of date too") for _, other in found[1:]),
        ],
        table=[("", "at first" if fact.loop else "when traced", "now"), *(_row(*stale) for stale in found)],
        notes=[f"{why}, and what it reads from outside becomes a constant."],
        advice=advice,
        severity="hint" if is_lesson else "warning",
        patches=_patches.for_changes(fact, found, traced, assignment, call),
    )


def _is_shown(call: ast.AST) -> bool:
    statement = syntax.statement(call)
    return loops.is_only_shown(call) or (isinstance(statement, ast.Expr) and syntax.function(statement) is None)


def _row(change: ChangedValue, read: ast.expr) -> tuple[str, str, str]:
    other = "a new definition" if change.now.startswith("`") else "other values"
    now = other if change.now == change.then else change.now.strip("`")
    return _reads.described(change, read).replace("`", ""), change.then.strip("`"), now
