"""A traced value decides how many iterations a Python loop makes.

Python unrolls a loop while JAX traces, so it must know then what `range` counts to, what `while` tests, and whether a
`break` or `return` is reached. `lax.fori_loop` and `lax.while_loop` decide when the function runs, but have no
reverse-mode derivative for a traced number of iterations. To differentiate, make the count static, or run every pass
and keep the values from the first exit with `jnp.where`.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.concretization.rules import _loops, _static, _truth_tests
from jaxdoctor.families.concretization.rules._need import needs
from jaxdoctor.source import dataflow, syntax
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault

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
    for need, node in _truth_tests.find(evidence, program):
        if isinstance(node, ast.While):
            yield need.fault(
                f"`while` needs the value of `{syntax.brief(node.test)}`, which is traced",
                "write the loop as `lax.while_loop`, with everything that it changes in the carry",
                [partial(_loops.while_loop, need, node, node), _static.builder(need)],
                at=node.test,
            )
        elif isinstance(node, ast.If) and (loop := _truth_tests.exited_loop(node)):
            yield need.fault(
                f"leaving the loop early needs the value of `{syntax.brief(node.test)}`, which is traced",
                "run every pass and keep the first result with `jnp.where`, or write a `lax.while_loop`",
                _static.ordered(need, partial(_loops.without_exits, need, loop, node)),
                at=node.test,
            )
    for need in needs(evidence, program, "index"):
        if dataflow.builtin(need.node) == "range":
            yield need.fault(
                f"`{syntax.brief(need.node)}` needs a Python integer, but the count is traced",
                f"write the loop as `lax.fori_loop`, or {_static.ADVICE}",
                [_static.builder(need), partial(_loops.fori_loop, need)],
            )
