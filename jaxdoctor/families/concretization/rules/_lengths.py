"""Subtracts one bound from another, to see whether the traced part cancels."""

from __future__ import annotations

import ast
from collections import Counter

from jaxdoctor.families.concretization.rules._need import Need
from jaxdoctor.rewrite.basic import operand
from jaxdoctor.source import names, syntax

Polynomial = Counter[tuple[str, ...]]
"""The coefficient of each product of factors."""


def of_window(need: Need, cut: ast.Slice) -> str | None:
    """The length of a slice whose start is traced, if that length is fixed."""
    is_moving = cut.step is None and need.is_traced(cut)
    return fixed_length(need, cut.lower, cut.upper) if is_moving else None


def fixed_length(need: Need, start: ast.expr | None, stop: ast.expr | None) -> str | None:
    """The text of `stop - start`, if no traced value is left in it."""
    if start is None or stop is None:
        return None
    traced: set[str] = set()
    length = _expanded(need, stop, traced)
    length.subtract(_expanded(need, start, traced))
    terms = sorted((term for term in length.items() if term[1]), key=lambda term: (term[1] < 0, not term[0]))
    if not terms or any(traced.intersection(factors) for factors, _ in terms):
        return None
    spelled = ""
    for factors, coefficient in terms:
        product = " * ".join(factors if abs(coefficient) == 1 and factors else (str(abs(coefficient)), *factors))
        spelled += f" {'-' if coefficient < 0 else '+'} {product}"
    return spelled.removeprefix(" + ").strip()


def _expanded(need: Need, node: ast.expr, traced: set[str]) -> Polynomial:
    match node:
        case ast.Constant(value=int(number)):
            return Counter({(): number})
        case ast.BinOp(left=left, op=ast.Add() | ast.Sub() as sign, right=right):
            total = _expanded(need, left, traced)
            (total.update if isinstance(sign, ast.Add) else total.subtract)(_expanded(need, right, traced))
            return total
        case ast.BinOp(left=left, op=ast.Mult(), right=right):
            product: Polynomial = Counter()
            for first, times in _expanded(need, left, traced).items():
                for second, again in _expanded(need, right, traced).items():
                    product[tuple(sorted(first + second))] += times * again
            return product
        case ast.Name(id=name) if need.is_traced(node) and len(names.bindings(name, node)) == 1:
            value = names.follow(node)
            if isinstance(value, ast.BinOp) and syntax.function(value) is syntax.function(node):
                return _expanded(need, value, traced)
    if need.is_traced(node):
        traced.add(operand(node))
    return Counter({(operand(node),): 1})
