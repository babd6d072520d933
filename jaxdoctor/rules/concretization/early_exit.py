"""A traced value decides whether a loop ends early.

`break` and `return` need an answer while JAX traces, and under `vmap` each element would leave at a different pass.
Run every pass, and use `jnp.where` to keep what held at the first exit; or write a `lax.while_loop`.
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
    for _ in range(5):
        if x < 1:
            break
        x = x / 2
    return x

shrink(6.0)
"""
RIGHT = """
import jax, jax.numpy as jnp

@jax.jit
def shrink(x):
    for _ in range(5):
        x = jnp.where(x < 1, x, x / 2)
    return x

shrink(6.0)
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for need, node in _truth.askers(evidence, program):
        if isinstance(node, ast.If) and (loop := _truth.left_loop(node)):
            yield need.fault(
                f"leaving the loop early needs the value of `{syntax.brief(node.test)}`, which is traced",
                "run every pass and keep the first result with `jnp.where`, or write a `lax.while_loop`",
                _static.ordered(need, partial(_loops.without_exits, need, loop, node)),
                at=node.test,
            )
