"""Gives a short array the shape of a longer one, with zeros where it has no values."""

from __future__ import annotations

import ast

from jaxdoctor.report import Edit
from jaxdoctor.rewrite.basic import Decline, operand, replace, wrap
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.source import syntax

NOTE = "every result then has the full shape, and the code that reads it must ignore the zeros"


def is_from_front(cut: ast.Slice) -> bool:
    """`:n`, which may be written `0:n` or `:n:1`."""
    return (cut.lower is None or ast.unparse(cut.lower) == "0") and (cut.step is None or ast.unparse(cut.step) == "1")


def pad_slice(node: ast.expr) -> list[Edit]:
    """Makes `x[..., :k]` keep the shape of `x`, whatever that is: what the slice left out becomes zero."""
    if not isinstance(node, ast.Subscript):
        raise Decline("not a slice")
    parts = syntax.index_parts(node)
    cuts = [part for part in parts if ast.unparse(part) not in (":", "...")]
    if not cuts or not all(isinstance(cut, ast.Slice) for cut in cuts):
        raise Decline("the index drops or gathers an axis")
    whole, imports = operand(node.value), Imports(node)
    match cuts:
        case [ast.Slice(upper=ast.expr() as upper) as cut] if is_from_front(cut):
            rest = ", ".join(f"{syntax.text(upper)}:" if part is cut else syntax.text(part) for part in parts)
            return [replace(node, f"{whole}.at[{rest}].set(0)")]
    zeros = f"{imports.spell('jax.numpy.zeros_like')}({syntax.text(node.value)})"
    return [*wrap(node, f"{zeros}.at[{', '.join(map(syntax.text, parts))}].set(", ")"), *imports.edits]
