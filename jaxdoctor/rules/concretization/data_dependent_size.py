"""A function whose result's size depends on the data is given a traced array.

`jnp.unique`, `jnp.nonzero`, `jnp.where` with one argument and their like must know the values to know the shape. Give
them the size (`size=`, `length=`, `num_segments=`), or compute with the mask itself.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.report import Patch
from jaxdoctor.rewrite.basic import Decline, operand, patch, replace
from jaxdoctor.rewrite.calls import change_arguments
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rules.concretization import _static
from jaxdoctor.rules.concretization._need import Need, needs
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source import dataflow, syntax
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp

jax.jit(lambda x: jnp.nonzero(x > 0)[0][0])(jnp.array([-1.0, 2.0]))
"""
RIGHT = """
import jax, jax.numpy as jnp

jax.jit(lambda x: jnp.argmax(x > 0))(jnp.array([-1.0, 2.0]))
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for need in needs(evidence, program, "option"):
        if isinstance(need.node, ast.Call) and (option := need.missing_size):
            yield need.fault(
                f"the size of `{syntax.brief(need.node)}` depends on the values of a traced array",
                f"pass `{option}=` as a Python integer, and allow for the padding; or compute with a mask",
                [
                    partial(_without_indices, need, need.node),
                    partial(_padded, need.node, option),
                    _static.builder(need),
                ],
            )


def _without_indices(need: Need, call: ast.Call) -> Patch:
    """Of the indices where a test holds, often only the first or their number is wanted."""
    name = dataflow.called(call)
    if name not in ("where", "nonzero", "flatnonzero", "argwhere") or len(need.fact.type.shape) != 1 or not call.args:
        raise Decline("these are not the indices of a vector")
    test = syntax.text(call.args[0]) if need.fact.type.dtype == "bool" else f"{operand(call.args[0])} != 0"
    whole, imports = ast.unparse(call) + ("[0]" if name in ("where", "nonzero") else ""), Imports(call)
    first = (f"{whole}[0][0]", f"{whole}[0, 0]") if name == "argwhere" else (f"{whole}[0]", f"{whole}.min()")
    for above in syntax.ancestors(call):
        spelled = ast.unparse(above) if isinstance(above, ast.expr) else ""
        if spelled in first or spelled in (f"len({whole})", f"{whole}.size", f"{whole}.shape[0]"):
            function = "argmax" if spelled in first else "count_nonzero"
            new = f"{imports.spell(f'jax.numpy.{function}')}({test})"
            return patch(f"use `{function}`", replace(above, new), imports.edits, oracle="uncompiled")
    raise Decline("all of the indices are used")


def _padded(call: ast.Call, option: str) -> Patch:
    holder = next(each for each in syntax.ancestors(call) if not isinstance(each, ast.Subscript | ast.Tuple))
    if option != "size" or len(call.args) != 1 or not isinstance(holder, ast.Return | ast.Lambda):
        raise Decline("the code that follows would take the padding for data")
    edit = change_arguments(call, keywords={"size": f"{operand(call.args[0])}.size", "fill_value": "-1"})
    return patch("pad the result to the largest size", edit, note="callers must ignore the entries that are -1")
