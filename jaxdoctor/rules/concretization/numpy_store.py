"""A traced value is written into a NumPy array.

A NumPy array holds numbers, and a traced value has none yet. Make the array with `jax.numpy`, and update it with
`.at[...].set(...)`, which gives a new array.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite.basic import Decline, patch, replace
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rules.concretization._need import Need, needs
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source import names, syntax, updates
from jaxdoctor.source.program import Program

WRONG = """
import jax, numpy as np

@jax.jit
def first(x):
    out = np.zeros(3)
    out[0] = x
    return out

first(1.0)
"""
RIGHT = """
import jax, jax.numpy as jnp

@jax.jit
def first(x):
    return jnp.zeros(3).at[0].set(x)

first(1.0)
"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for need in needs(evidence, program, "element", "array"):
        match need.node:
            case ast.Subscript(ctx=ast.Store(), value=array) if need.operand(array).kind == "array":
                yield need.fault(
                    f"a traced value is written into the NumPy array `{syntax.brief(array)}`",
                    "make the array with `jax.numpy`, and update it with `.at[...].set(...)`",
                    [partial(_use_jax_array, need, array)],
                    at=syntax.statement(need.node),
                )


def _use_jax_array(need: Need, array: ast.expr) -> Patch:
    function, made = syntax.function(array), names.follow(array)
    if not (
        function and isinstance(array, ast.Name) and isinstance(made, ast.Call) and syntax.function(made) is function
    ):
        raise Decline("the array is not the function's own")
    counterpart = need.fact.counterparts.get(names.maker(made))
    if counterpart is None:
        raise Decline("JAX cannot make the array that way")
    imports = Imports(made)
    edits = [edit for node in syntax.walk_scope(function) for edit in _update(node, array.id)]
    edits.append(replace(made.func, imports.spell(counterpart)))
    return patch(
        f"make `{array.id}` a JAX array, and update it with `.at[]`", edits, imports.edits, oracle="uncompiled"
    )


def _update(node: ast.AST, name: str) -> list[Edit]:
    match node:
        case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=base)) as target], value=value) if base == name:
            method = "set"
        case ast.AugAssign(target=ast.Subscript(value=ast.Name(id=base)) as target, value=value) if base == name:
            if type(node.op) not in updates.METHOD_FOR:
                raise Decline("`.at[]` has no such update")
            method = updates.METHOD_FOR[type(node.op)]
        case _:
            return []
    return [replace(node, f"{name} = {name}.at{syntax.text(target).removeprefix(name)}.{method}({syntax.text(value)})")]
