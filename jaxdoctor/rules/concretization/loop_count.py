"""`range` is given a traced value.

Python unrolls a `for` loop while JAX traces, so it must know the count. Make the count static, or write
`lax.fori_loop`, which has no reverse-mode derivative when its bounds are traced.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.rules.concretization import _loops, _static
from jaxdoctor.rules.concretization._need import needs
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source import dataflow, syntax
from jaxdoctor.source.program import Program

WRONG = """
import jax

@jax.jit
def halve(x, times):
    for _ in range(times):
        x = x / 2
    return x

halve(8.0, 3)
"""
RIGHT = """
import jax

@jax.jit
def halve(x, times):
    return jax.lax.fori_loop(0, times, lambda _, x: x / 2, x)

halve(8.0, 3)
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for need in needs(evidence, program, "index"):
        if dataflow.builtin(need.node) == "range":
            yield need.fault(
                f"`{syntax.brief(need.node)}` needs a Python integer, but the count is traced",
                f"write the loop as `lax.fori_loop`, or {_static.ADVICE}",
                [_static.builder(need), partial(_loops.fori_loop, need)],
            )
