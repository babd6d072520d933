"""A `while` loop tests a traced value.

The number of passes is not known while JAX traces. `lax.while_loop` decides it when the function runs. It has no
reverse-mode derivative.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.rules.concretization import _loops, _static, _truth
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source import syntax
from jaxdoctor.source.program import Program

WRONG = """
import jax

@jax.jit
def shrink(x):
    while x > 1:
        x = x / 2
    return x

shrink(6.0)
"""
RIGHT = """
import jax

@jax.jit
def shrink(x):
    return jax.lax.while_loop(lambda x: x > 1, lambda x: x / 2, x)

shrink(6.0)
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for need, node in _truth.askers(evidence, program):
        if isinstance(node, ast.While):
            yield need.fault(
                f"`while` needs the value of `{syntax.brief(node.test)}`, which is traced",
                "write the loop as `lax.while_loop`, with everything that it changes in the carry",
                [partial(_loops.while_loop, need, node, node), _static.builder(need)],
                at=node.test,
            )
