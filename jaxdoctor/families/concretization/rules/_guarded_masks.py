"""An `if` whose only purpose is to skip a mask that would keep everything."""

from __future__ import annotations

import ast
from functools import partial

from jaxdoctor.families.concretization.rules import _masking, _masks
from jaxdoctor.families.concretization.rules._need import Need
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import blocks
from jaxdoctor.rewrite.basic import patch
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.source import dataflow


def guarded_selection(node: ast.If) -> ast.Subscript | None:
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


def always_mask(need: Need, node: ast.If, selection: ast.Subscript) -> Patch:
    imports = Imports(node)
    edits = [*blocks.dissolve(node), *_masking.masked(need, imports, selection.slice, partial(_masks.mask_in, need))]
    return patch("always apply the mask, and keep the whole array", edits, imports.edits, oracle="uncompiled")
