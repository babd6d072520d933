"""Tells whether the same noise is drawn again on purpose: to mirror it, to take it out, or to compare under it."""

from __future__ import annotations

import ast

from jaxdoctor.families.key_reuse.rules import _intent
from jaxdoctor.source import routes, syntax
from jaxdoctor.source.prng import random_function


def is_meant(one: ast.Call, other: ast.Call, first_draw: ast.Call, second_draw: ast.Call) -> bool:
    """`one` and `other` are the calls at which two uses part, and the draws are where they end."""
    if _is_mirrored(first_draw, second_draw) or _negates_a_factor(one, other):
        return True
    first, second = _value_around(one, other), _value_around(other, one)
    if ast.dump(first) == ast.dump(second) or (random_function(one) and (first is one or second is other)):
        return False
    if _intent.is_computed_from(second, one) or one in ast.walk(other):
        return _is_taken_out(first_draw, second_draw) or _is_weighted(other, one)
    return _intent.is_contrasted(one, other)


def _value_around(call: ast.Call, other: ast.Call) -> ast.expr:
    """The largest expression around a call that does not hold the other, unless the call itself does."""
    value: ast.expr = call
    while isinstance(above := syntax.parent(value), ast.expr) and other not in ast.walk(above):
        value = above
    return value


def _is_mirrored(one: ast.Call, other: ast.Call) -> bool:
    """`w + z` and `w - z`."""
    match _sum_around(one), _sum_around(other):
        case ast.BinOp() as first, ast.BinOp() as second if type(first.op) is not type(second.op):
            return (ast.dump(first.left), ast.dump(first.right)) == (ast.dump(second.left), ast.dump(second.right))
    return False


def _negates_a_factor(one: ast.Call, other: ast.Call) -> bool:
    """`nudge(w, key, size)` and `nudge(w, key, -size)`."""
    first, second = routes.route(one), routes.route(other)
    if first.function is None or first.function is not second.function:
        return False
    negative = (
        {name for name, value in route.passed.items() if ast.unparse(value)[0] == "-"} for route in (first, second)
    )
    negated = set.symmetric_difference(*negative)
    products = (node for node in ast.walk(first.function) if isinstance(getattr(node, "op", None), ast.Mult))
    return any(negated & syntax.names_in(product) for product in products)


def _is_taken_out(first: ast.Call, second: ast.Call) -> bool:
    """The noise is added, and later subtracted, as from a denoiser's prediction."""
    match _sum_around(first), _sum_around(second):
        case ast.BinOp(op=ast.Add()), ast.BinOp(op=ast.Sub(), right=subtracted):
            return second in ast.walk(subtracted)
    return False


def _is_weighted(second: ast.Call, first: ast.Call) -> bool:
    """The noise is multiplied by how well it did, as in an evolution strategy."""
    above = syntax.parent(second)
    is_product = isinstance(above, ast.BinOp) and isinstance(above.op, ast.Mult)
    return isinstance(above, ast.expr) and is_product and _intent.is_computed_from(above, first)


def _sum_around(call: ast.Call) -> ast.AST | None:
    sums = (node for node in syntax.ancestors(call) if isinstance(getattr(node, "op", None), ast.Add | ast.Sub))
    return next(sums, None)
