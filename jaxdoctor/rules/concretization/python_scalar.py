"""`int`, `float`, `.item()` or a `math` function is applied to a traced value.

These give a Python number, which a traced value cannot become. Keep it an array, with `astype` and `jax.numpy`. Where
the number is a size or a count, make static the argument that it comes from.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.report import Patch
from jaxdoctor.rewrite.basic import Decline, patch
from jaxdoctor.rules.concretization import _host_calls, _static
from jaxdoctor.rules.concretization._need import Need, needs
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source import dataflow, names, syntax
from jaxdoctor.source.program import Program

WRONG = """
import math, jax

jax.grad(lambda x: math.exp(x))(1.0)
"""
RIGHT = """
import jax, jax.numpy as jnp

jax.grad(lambda x: jnp.exp(x))(1.0)
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for need in needs(evidence, program, "number"):
        if need.print_call:
            continue
        keep, static = partial(_keep_as_array, need), _static.builder(need)
        is_count = dataflow.called(need.node) in ("int", "floor", "ceil", "round")
        yield need.fault(
            f"`{syntax.brief(need.node)}` needs a Python number, but its operand is traced",
            f"keep it an array, and convert the function's result outside the trace; or {_static.ADVICE}",
            [static, keep] if is_count else [keep, static],
        )


def _keep_as_array(need: Need) -> Patch:
    if _is_stored_outside(need.node):
        raise Decline("the tracer itself would escape")
    return patch("keep the value an array", _host_calls.in_jax(need), oracle="uncompiled")


def _is_stored_outside(node: ast.AST) -> bool:
    match syntax.statement(node):
        case ast.Expr(value=ast.Call(func=holder)) | ast.Assign(targets=[holder]) | ast.AugAssign(target=holder):
            root = syntax.root(holder)
            if isinstance(root, ast.Name) and syntax.function(node) is syntax.function(holder):
                is_parameter = root is not holder and isinstance(names.definition(root), ast.arg)
                return is_parameter or names.scope_of(root.id, node) is not syntax.function(node)
    return False
