"""A boolean mask, and the axes of an array that it covers."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from jaxdoctor.families.concretization.rules._need import Need
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import names, syntax, updates


@dataclass(frozen=True)
class Mask:
    text: str
    axis: int = 0  # the first that it covers
    after: int = 0  # how many axes follow those that it covers
    window: str = ""  # the index that takes the place of the selection's, if the whole array is not kept
    covered: int = 1  # how many axes it covers that stay apart, as those of a patch of an image do
    is_prefix: bool = False  # what it keeps has the same positions as in the whole array

    @property
    def count(self) -> str:
        return f"{_atom(self.text)}.sum()"

    def __str__(self) -> str:
        return (
            f"{_atom(self.text)}[{':' if self.covered == 1 else '...'}{', None' * self.after}]"
            if self.after
            else self.text
        )


def mask_in(need: Need, lookup: ast.Subscript, text: str = "") -> Mask:
    """The mask that a subscript selects by. `text` is that of a mask which replaces a vector of indices."""
    part = next(part for part in syntax.index_parts(lookup) if ast.unparse(part) not in (":", "..."))
    has_failed = need.fact.demand == "mask" and ast.unparse(lookup.slice) == ast.unparse((need.lookup or lookup).slice)
    covered = 1 if text else len(need.fact.type.shape) if has_failed else rank_of(need, part) or 1
    axis, after = placed(need, lookup, part, covered)
    if covered > 1 and (axis or after):
        raise Decline("the mask merges several axes")
    return Mask(text or syntax.text(part), axis, after)


def placed(need: Need, lookup: ast.Subscript, part: ast.expr, covered: int = 1) -> tuple[int, int]:
    """How many axes stand before and after those that one part of an index covers. The others must be whole."""
    parts = syntax.index_parts(lookup)
    if any(ast.unparse(other) not in (":", "...") for other in parts if other is not part):
        raise Decline("the index selects on other axes too")
    position = parts.index(part)
    rank = rank_of(need, updates.without_at(lookup.value)) or len(parts) - 1 + covered
    if "..." in map(ast.unparse, parts[:position]):
        position = rank - (len(parts) - position - 1) - covered
    return position, rank - position - covered


def rank_of(need: Need, array: ast.AST) -> int | None:
    """How many axes an expression has, where the values in the frame that failed show it."""
    if held := need.operand(array).type:
        return len(held.shape)
    match names.resolve(array):
        case ast.BinOp(op=ast.MatMult()):
            return None
        case ast.BinOp(left, _, right) | ast.Compare(left, _, [right]):
            return max(rank_of(need, left) or 0, rank_of(need, right) or 0) or None
        case ast.UnaryOp(_, operand):
            return rank_of(need, operand)
    return None


def is_traced_mask(need: Need, index: ast.AST) -> bool:
    if held := need.operand(index).type:
        return held.dtype == "bool" and need.is_traced(index)
    made = names.resolve(index)
    if isinstance(made, ast.UnaryOp):
        return is_traced_mask(need, made.operand)
    return isinstance(made, ast.Compare) and need.is_traced(made)


def _atom(code: str) -> str:
    is_atom = isinstance(ast.parse(f"({code})", mode="eval").body, ast.Name | ast.Call | ast.Attribute)
    return code if is_atom else f"({code})"
