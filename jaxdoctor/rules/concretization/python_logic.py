"""`and`, `or`, `not`, a chained comparison, `min` or `max` is applied to a traced value.

Each of these asks its operands whether they are true. The array forms do not: `&`, `|`, `jnp.logical_not`,
`(a < x) & (x < b)`, `jnp.minimum` and `jnp.maximum`.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.report import Patch
from jaxdoctor.rewrite.basic import patch
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rules.concretization import _static, _truth
from jaxdoctor.rules.concretization._need import Need
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source import dataflow, syntax
from jaxdoctor.source.program import Program

WRONG = """
import jax

jax.jit(lambda x: 0 < x < 1)(0.5)
"""
RIGHT = """
import jax

jax.jit(lambda x: (0 < x) & (x < 1))(0.5)
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for need, node in _truth.askers(evidence, program):
        if not isinstance(node, ast.If | ast.IfExp | ast.While | ast.Assert):
            yield need.fault(
                f"{_operation(node)} needs the truth of a traced value",
                f"use `&`, `|`, `jnp.minimum` or another array operation, or {_static.ADVICE}",
                _static.ordered(need, partial(_array_logic, need, node)),
                at=node,
            )


def _operation(node: ast.AST) -> str:
    match node:
        case ast.BoolOp(op=operator):
            return f"`{type(operator).__name__.lower()}`"
        case ast.UnaryOp(op=ast.Not()):
            return "`not`"
        case ast.Compare(ops=[_, _, *_]):
            return "a chained comparison"
        case ast.Compare(ops=[ast.In() | ast.NotIn()]):
            return "`in`"
    return f"`{dataflow.builtin(node) or syntax.brief(node)}`"


def _array_logic(need: Need, node: ast.AST) -> Patch:
    imports = Imports(node)
    edits = list(_truth.ArrayLogic(need, imports, node).edits([syntax.function(node) or node]))
    return patch("use the array operations", edits, imports.edits, oracle="uncompiled")
