"""A traced value decides whether a loop ends early.

`break` and `return` need an answer while JAX traces, and under `vmap` each element would leave at a different pass.
Run every pass, and use `jnp.where` to keep what held at the first exit; or write a `lax.while_loop`.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.report import Patch
from jaxdoctor.rewrite.basic import patch
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rules.concretization import _loops, _static, _truth
from jaxdoctor.rules.concretization._need import Need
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
                _static.ordered(need, partial(_run_to_the_end, need, node, loop)),
                at=node.test,
            )


def _run_to_the_end(need: Need, node: ast.If, loop: ast.For | ast.While) -> Patch:
    imports = Imports(node)
    logic = _truth.ArrayLogic(need, imports, node)
    if isinstance(loop, ast.While):
        edits = list(_loops.to_while_loop(loop, logic))
        title, note = "write the loop as `lax.while_loop`", "`jax.grad` cannot pass through it"
    else:
        edits = list(_loops.without_exits(loop, logic))
        title, note = "run every pass, and keep what held at the first exit", "every pass is compiled and run"
    return patch(title, edits, imports.edits, oracle="uncompiled", note=note)
