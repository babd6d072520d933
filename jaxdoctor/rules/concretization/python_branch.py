"""Python branches on a traced value.

`if` chooses while JAX traces, when the value is not known yet, and so do `and`, `or`, `not`, `in`, chained comparisons,
`min` and `max`. Compute both outcomes and select one with `jnp.where`, `&`, `|` or `jnp.maximum`, or let `lax.cond`
choose when the function runs. A flag can be static instead. Both outcomes must have the same shape: pad the shorter
one, or make the choice outside the trace.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import padding
from jaxdoctor.rewrite.basic import Decline, patch, replace
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rules.concretization import _cond, _forks, _guarded_masks, _static, _truth, _where
from jaxdoctor.rules.concretization._need import Need
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source import dataflow, syntax, transformations
from jaxdoctor.source.program import Program

WRONG = """
import jax, jax.numpy as jnp

def leaky(x):
    if x > 0:
        return x
    return 0.1 * x

jax.vmap(leaky)(jnp.array([-1.0, 2.0]))
"""
RIGHT = """
import jax, jax.numpy as jnp

def leaky(x):
    return jnp.where(x > 0, x, 0.1 * x)

jax.vmap(leaky)(jnp.array([-1.0, 2.0]))
"""

Conversion = Callable[[_forks.Fork, _truth.ArrayLogic], list[str]]
_PARTIAL_FUNCTIONS = ("sqrt", "log", "log1p", "log2", "log10", "exp", "expm1", "norm", "arccos", "arcsin", "power")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for need, node in _truth.askers(evidence, program):
        if not isinstance(node, _truth.TESTS):
            yield need.fault(
                f"{_operation(node)} needs the truth of a traced value",
                f"use `&`, `|`, `jnp.minimum` or another array operation, or {_static.ADVICE}",
                _static.ordered(need, partial(_array_logic, need, node)),
                at=node,
            )
        elif isinstance(node, ast.If | ast.IfExp) and not _truth.only_raises(node) and not _truth.left_loop(node):
            yield _if_fault(need, node)


def _if_fault(need: Need, node: ast.If | ast.IfExp) -> Fault:
    fault = partial(need.fault, f"`if` needs the value of `{syntax.brief(node.test)}`, which is traced", at=node.test)
    if isinstance(node, ast.If) and (selection := _guarded_masks.guarded_selection(node)):
        return fault(
            "drop the test, keep the full shape, and pass the mask to the reduction as `where=`",
            [partial(_guarded_masks.always_mask, need, node, selection)],
            note=f"The size of `{syntax.brief(selection)}` would depend on the data too.",
        )
    if short := _shortened(node):
        return fault(
            "give both outcomes one shape, or make the choice outside the trace and pass it as a static bool",
            [_static.builder(need), partial(_pad, need, node, short)],
            note=f"`lax.cond` alone would fail too, since `{syntax.brief(short)}` has another shape than "
            f"`{syntax.brief(short.value)}`. To keep both shapes, choose outside the trace and pass a static bool.",
        )
    select, choose = partial(_select, need, node), partial(_choose, need, node)
    rewrites = (choose, select) if _suits_cond(need, node) else (select, choose)
    return fault(f"select with `jnp.where` or `lax.cond`, or {_static.ADVICE}", _static.ordered(need, *rewrites))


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


def _suits_cond(need: Need, node: ast.If | ast.IfExp) -> bool:
    """`where` takes no pytrees, and differentiates the branch that is left out too, whose NaN spoils the gradient."""
    held = (need.fact.operands.get(ast.unparse(each)) for each in _outcomes(node))
    has_pytree = any(each and each.kind in ("other", "numbers") for each in held)
    takes_gradient = need.is_differentiated or any("grad" in each.kind for each in transformations.all_in_program(node))
    return not need.fact.type.shape and (has_pytree or (takes_gradient and _may_be_undefined(node)))


def _select(need: Need, node: ast.If | ast.IfExp) -> Patch:
    imports = Imports(node)
    edits = _converted(node, _truth.ArrayLogic(need, imports, node), _where.with_where)
    note = "both outcomes are computed"
    return patch("select the outcome with `where`", edits, imports.edits, oracle="uncompiled", note=note)


def _choose(need: Need, node: ast.If | ast.IfExp) -> Patch:
    # `cond` does not promote an integer to the other branch's float.
    whole = [each for each in _outcomes(node) if ast.unparse(each).isdigit() and _may_be_undefined(node)]
    imports = Imports(node)
    logic = _truth.ArrayLogic(need, imports, node, {each: f"{ast.unparse(each)}.0" for each in whole})
    if isinstance(node, ast.If):
        edits = _converted(node, logic, _cond.with_cond)
    else:
        arms = ", ".join(f"lambda: {logic.text(arm)}" for arm in (node.body, node.orelse))
        edits = [replace(node, f"{logic.spell('lax.cond')}({logic.text(node.test)}, {arms})")]
    return patch("choose the branch with `lax.cond`", edits, imports.edits, oracle="uncompiled")


def _converted(node: ast.If | ast.IfExp, logic: _truth.ArrayLogic, convert: Conversion) -> list[Edit]:
    if isinstance(node, ast.IfExp):
        return list(logic.edits([syntax.function(node) or node]))
    first = _forks.Fork.at(node)
    lines = convert(first, logic)
    if syntax.text(node).startswith("elif"):  # the tests above it are Python's own
        lines = ["else:", *(f"    {part}" if part else "" for line in lines for part in line.split("\n"))]
    edits = first.replace(lines)
    for fork in _forks.traced_forks(syntax.following(first.last), logic):
        with suppress(Decline):  # the next run will report it
            edits += fork.replace(convert(fork, logic))
    return edits


def _outcomes(node: ast.If | ast.IfExp) -> list[ast.expr]:
    if isinstance(node, ast.IfExp):
        return [node.body, node.orelse]
    found = []
    for arm in _forks.Fork.at(node).arms:
        match arm or node.body:
            case [ast.Assign(targets=[target])] if not arm:
                found.append(target)
            case [ast.Return(value=ast.expr() as value) | ast.Assign(value=value)]:
                found.append(value)
    return found


def _shortened(node: ast.If | ast.IfExp) -> ast.Subscript | None:
    """An outcome that is a part of the other: `x[:k]` beside `x`."""
    outcomes = _outcomes(node)
    for each in outcomes:
        if isinstance(each, ast.Subscript) and ast.unparse(each.value) in map(ast.unparse, outcomes):
            cuts = [part for part in ast.walk(each.slice) if isinstance(part, ast.Slice)]
            if any(cut.lower or cut.upper or ast.unparse(cut) not in (":", "::-1") for cut in cuts):
                return each
    return None


def _pad(need: Need, node: ast.If | ast.IfExp, short: ast.Subscript) -> Patch:
    edits = padding.pad_slice(short)
    if len(edits) != 1:
        raise Decline("the slice does not start at the beginning")
    imports = Imports(node)
    logic = _truth.ArrayLogic(need, imports, node, {short: edits[0].new})
    selected = _converted(node, logic, _where.with_where)
    return patch(
        "pad the short outcome with zeros, and select with `where`", selected, imports.edits, note=padding.NOTE
    )


def _may_be_undefined(node: ast.If | ast.IfExp) -> bool:
    arms = [node] if isinstance(node, ast.IfExp) else [each for arm in _forks.Fork.at(node).arms for each in arm]
    for part in (each for arm in arms for each in ast.walk(arm)):
        match part:
            case ast.BinOp(op=ast.Div(), right=right) if not isinstance(right, ast.Constant):
                return True
            case ast.BinOp(op=ast.Pow(), right=right) if not ast.unparse(right).isdigit():
                return True
            case ast.Call() if dataflow.called(part) in _PARTIAL_FUNCTIONS:
                return True
    return False
