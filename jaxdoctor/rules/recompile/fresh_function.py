"""`jit` is given a new function object each time.

JAX finds a compiled program by the identity of the function. A lambda, a partial or an inner `def` is a new object each
time that its line runs, so its program is never found again. Compile it once, and pass what changes as arguments.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.rules.fault import Fault
from jaxdoctor.rules.recompile._common import cases
from jaxdoctor.rules.recompile._hoisting import compile_once
from jaxdoctor.source.program import Program

WRONG = """
import jax

x = 1.0
for _ in range(6):
    x = jax.jit(lambda v: v / 2)(x)
"""

RIGHT = """
import jax

x = 1.0
halve = jax.jit(lambda v: v / 2)
for _ in range(6):
    x = halve(x)
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for case in cases(evidence, program):
        if case.fact.is_fresh and case.is_one_program and not case.fact.changes_shapes:
            jit = case.jit
            yield Fault(
                f"{case.headline}, since it is a new function each time",
                jit.node if jit else case.call,
                "a new function object, so the cache never finds it",
                [(case.call, "traced on every call")],
                notes=[case.cost],
                advice="Compile it once, outside the loop or function, and pass what changes as arguments.",
                severity=case.severity(),
                patches=[partial(compile_once, jit, case.function, static=each) for each in (False, True) if jit],
            )
