"""`range` is given a traced value.

Python unrolls a `for` loop while JAX traces, so it must know the count. Make the count static, or write
`lax.fori_loop`, which has no reverse-mode derivative when its bounds are traced.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.report import Patch
from jaxdoctor.rewrite.basic import Decline, patch
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rules.concretization import _loops, _static, _truth
from jaxdoctor.rules.concretization._need import Need, needs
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
                [_static.builder(need), partial(_fori_loop, need)],
            )


def _fori_loop(need: Need) -> Patch:
    loop = syntax.parent(need.node)
    if not isinstance(loop, ast.For) or need.is_differentiated:
        raise Decline("it is no `for` statement, or the loop would have no derivative")
    imports = Imports(loop)
    edits = list(_loops.to_fori_loop(loop, _truth.ArrayLogic(need, imports, loop)))
    note = "`jax.grad` cannot pass through it"
    return patch("write the loop as `lax.fori_loop`", edits, imports.edits, oracle="uncompiled", note=note)
