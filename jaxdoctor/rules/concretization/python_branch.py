"""An `if` tests a traced value.

Python chooses a branch while JAX traces, when the value is not known yet. Compute both outcomes and select one with
`jnp.where`, or let `lax.cond` choose when the function runs. A flag can be static instead. Both outcomes must have the
same shape: pad the shorter one, or make the choice outside the trace.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import blocks, padding
from jaxdoctor.rewrite.basic import Decline, patch, replace
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rules.concretization import _branches, _masking, _static, _truth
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

Conversion = Callable[[_branches.Fork, _truth.ArrayLogic], list[str]]
_PARTIAL_FUNCTIONS = ("sqrt", "log", "log1p", "log2", "log10", "exp", "expm1", "norm", "arccos", "arcsin", "power")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for need, node in _truth.askers(evidence, program):
        if not isinstance(node, ast.If | ast.IfExp) or _truth.only_raises(node) or _truth.left_loop(node):
            continue
        message = f"`if` needs the value of `{syntax.brief(node.test)}`, which is traced"
        if isinstance(node, ast.If) and (selection := _guarded_selection(node)):
            advice = "drop the test, keep the full shape, and pass the mask to the reduction as `where=`"
            note = f"The size of `{syntax.brief(selection)}` would depend on the data too."
            yield need.fault(message, advice, [partial(_always_mask, need, node, selection)], at=node.test, note=note)
            continue
        if short := _shortened(node):
            yield need.fault(
                message,
                "give both outcomes one shape, or make the choice outside the trace and pass it as a static bool",
                [_static.builder(need), partial(_pad, need, node, short)],
                at=node.test,
                note=f"`lax.cond` alone would fail too, since `{syntax.brief(short)}` has another shape than "
                f"`{syntax.brief(short.value)}`. To keep both shapes, choose outside the trace and pass a static bool.",
            )
            continue
        rewrites = [partial(_select, need, node), partial(_cond, need, node)]
        if _suits_cond(need, node):
            rewrites.reverse()
        advice = f"select with `jnp.where` or `lax.cond`, or {_static.ADVICE}"
        yield need.fault(message, advice, _static.ordered(need, *rewrites), at=node.test)


def _guarded_selection(node: ast.If) -> ast.Subscript | None:
    """The `x[keep]` of `if not keep.all(): x = x[keep]`, which changes nothing where the test fails."""
    match node.body, node.test:
        case [ast.Assign(value=ast.Subscript() as selection), *_], ast.UnaryOp(ast.Not(), asked):
            is_guard = _reduced(asked, "all") == ast.unparse(selection.slice)
        case [ast.Assign(value=ast.Subscript(slice=ast.UnaryOp(ast.Invert(), dropped)) as selection), *_], asked:
            is_guard = _reduced(asked, "any") == ast.unparse(dropped)
        case _:
            return None
    return selection if is_guard and not node.orelse else None


def _reduced(call: ast.expr, reduction: str) -> str | None:
    """The `x` of `x.any()` and of `jnp.any(x)`."""
    match call:
        case ast.Call(ast.Attribute(array), [], []) | ast.Call(_, [array], []) if dataflow.called(call) == reduction:
            return ast.unparse(array)
    return None


def _always_mask(need: Need, node: ast.If, selection: ast.Subscript) -> Patch:
    imports, mask = Imports(node), syntax.text(selection.slice)

    def mask_of(lookup: ast.Subscript) -> _masking.Mask:
        return _masking.Mask(mask, *_masking.placed(need, lookup, lookup.slice))

    edits = [*blocks.dissolve(node), *_masking.masked(need, imports, selection.slice, mask_of)]
    return patch("always apply the mask, and keep the whole array", edits, imports.edits, oracle="uncompiled")


def _suits_cond(need: Need, node: ast.If | ast.IfExp) -> bool:
    """`where` takes no pytrees, and differentiates the branch that is left out too, whose NaN spoils the gradient."""
    held = (need.fact.operands.get(ast.unparse(each)) for each in _outcomes(node))
    has_pytree = any(each and each.kind in ("other", "numbers") for each in held)
    takes_gradient = need.is_differentiated or any("grad" in each.kind for each in transformations.all_in_program(node))
    return not need.fact.type.shape and (has_pytree or (takes_gradient and _may_be_undefined(node)))


def _select(need: Need, node: ast.If | ast.IfExp) -> Patch:
    imports = Imports(node)
    edits = _converted(node, _truth.ArrayLogic(need, imports, node), _branches.with_where)
    note = "both outcomes are computed"
    return patch("select the outcome with `where`", edits, imports.edits, oracle="uncompiled", note=note)


def _cond(need: Need, node: ast.If | ast.IfExp) -> Patch:
    # `cond` does not promote an integer to the other branch's float.
    whole = [each for each in _outcomes(node) if ast.unparse(each).isdigit() and _may_be_undefined(node)]
    imports = Imports(node)
    logic = _truth.ArrayLogic(need, imports, node, {each: f"{ast.unparse(each)}.0" for each in whole})
    if isinstance(node, ast.If):
        edits = _converted(node, logic, _branches.with_cond)
    else:
        arms = ", ".join(f"lambda: {logic.text(arm)}" for arm in (node.body, node.orelse))
        edits = [replace(node, f"{logic.spell('lax.cond')}({logic.text(node.test)}, {arms})")]
    return patch("choose the branch with `lax.cond`", edits, imports.edits, oracle="uncompiled")


def _converted(node: ast.If | ast.IfExp, logic: _truth.ArrayLogic, convert: Conversion) -> list[Edit]:
    if isinstance(node, ast.IfExp):
        return list(logic.edits([syntax.function(node) or node]))
    first = _branches.Fork.at(node)
    lines = convert(first, logic)
    if syntax.text(node).startswith("elif"):  # the tests above it are Python's own
        lines = ["else:", *(f"    {part}" if part else "" for line in lines for part in line.split("\n"))]
    edits = [first.replace(lines)]
    for fork in _branches.traced_forks(syntax.following(first.last), logic):
        with suppress(Decline):  # the next run will report it
            edits.append(fork.replace(convert(fork, logic)))
    return edits


def _outcomes(node: ast.If | ast.IfExp) -> list[ast.expr]:
    if isinstance(node, ast.IfExp):
        return [node.body, node.orelse]
    found = []
    for arm in _branches.Fork.at(node).arms:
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
    selected = _converted(node, logic, _branches.with_where)
    return patch(
        "pad the short outcome with zeros, and select with `where`", selected, imports.edits, note=padding.NOTE
    )


def _may_be_undefined(node: ast.If | ast.IfExp) -> bool:
    arms = [node] if isinstance(node, ast.IfExp) else [each for arm in _branches.Fork.at(node).arms for each in arm]
    for part in (each for arm in arms for each in ast.walk(arm)):
        match part:
            case ast.BinOp(op=ast.Div(), right=right) if not isinstance(right, ast.Constant):
                return True
            case ast.BinOp(op=ast.Pow(), right=right) if not ast.unparse(right).isdigit():
                return True
            case ast.Call() if dataflow.called(part) in _PARTIAL_FUNCTIONS:
                return True
    return False
