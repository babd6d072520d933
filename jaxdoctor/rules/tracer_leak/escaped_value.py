"""A traced value was used after its transformation ended, and the statement that kept it could not be found.

The finding marks the line that made the value. Something on the way from there, such as a generator, a queue or a
callback, kept it past the end of the trace.
"""

from __future__ import annotations

from collections.abc import Iterator

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.evidence.state import NumpyroModuleArrays
from jaxdoctor.rules.fault import Fault
from jaxdoctor.rules.tracer_leak import _locating, _telling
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
            )
