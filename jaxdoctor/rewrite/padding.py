"""Gives a short array the shape of a longer one, with zeros where it has no values."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from jaxdoctor.report import Edit
from jaxdoctor.rewrite.basic import Decline, operand, replace, wrap
from jaxdoctor.rewrite.imports import Imports, wrap_in
from jaxdoctor.source import syntax

NOTE = "every result then has the full shape, and the code that reads it must ignore the zeros"


def pad(node: ast.expr, have: Sequence[int], want: Sequence[int], library: str = "jax.numpy") -> list[Edit]:
    """Appends zeros on each axis that is too short. `library` may also be "keras.ops"."""
    if len(have) != len(want) or any(size > wanted for size, wanted in zip(have, want, strict=True)):
        raise Decline("padding cannot give that shape")
    widths = tuple((0, wanted - size) for size, wanted in zip(have, want, strict=True))
    spelled = widths[0] if len(widths) == 1 and library == "jax.numpy" else widths
    return wrap_in(node, f"{library}.pad", str(spelled))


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
        case [ast.Slice(lower=None, upper=ast.expr() as upper, step=None) as cut]:
            rest = ", ".join(f"{syntax.text(upper)}:" if part is cut else syntax.text(part) for part in parts)
            return [replace(node, f"{whole}.at[{rest}].set(0)")]
    zeros = f"{imports.spell('jax.numpy.zeros_like')}({syntax.text(node.value)})"
    return [*wrap(node, f"{zeros}.at[{', '.join(map(syntax.text, parts))}].set(", ")"), *imports.edits]
