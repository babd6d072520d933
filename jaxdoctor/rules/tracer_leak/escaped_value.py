"""A traced value was used after its transformation ended, and the statement that kept it could not be found.

The finding marks the line that made the value. Something on the way from there, such as a generator, a queue or a
callback, kept it past the end of the trace.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.evidence.state import Leak, NumpyroModuleArrays
from jaxdoctor.rules.fault import Fault
from jaxdoctor.rules.tracer_leak import _locating, _telling, _threading
from jaxdoctor.source import dataflow, syntax
from jaxdoctor.source.program import Program

WRONG = """
import jax

def keeper():
    kept = yield
    yield
    yield kept

box = keeper()
next(box)
jax.jit(lambda x: box.send(x * 2))(1.0)
next(box) + 1
"""

RIGHT = """
import jax

jax.jit(lambda x: x * 2)(1.0) + 1
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    if any(evidence.of(NumpyroModuleArrays)):
        return
    for found in _locating.locate(evidence, program):
        if found.kind == "unknown":
            yield Fault(
                f"a traced value that was made here outlives `{found.leak.origin.transformation}`",
                found.at,
                _telling.held(found.leak),
                _telling.story(found.leak, found.at, evidence, program),
                notes=["The statement that kept it was not found: follow the value from here to where it is stored."],
                advice=_telling.how_to_return(found.leak.origin),
                explains_error=True,
                patches=[partial(_threading.move_outside, _advances(found.leak, program))],
            )


def _advances(leak: Leak, program: Program) -> list[ast.Call]:
    """The `next(stream)` under which the value was made, and the others on that stream in the same function."""
    for node in map(program.node, leak.created_at):
        if isinstance(node, ast.Call) and dataflow.builtin(node) == "next":
            calls = (each for each in syntax.walk_scope(syntax.scope(node)) if isinstance(each, ast.Call))
            return [each for each in calls if ast.unparse(each) == ast.unparse(node)]
    return []
