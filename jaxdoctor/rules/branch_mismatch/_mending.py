"""Decides which branch is the wrong one, and how to make it like the others."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator, Sequence
from functools import partial

from jaxdoctor.evidence.trees import Difference, Key, Path, Tree, facet
from jaxdoctor.report import Edit
from jaxdoctor.rewrite import arrays, basic, padding
from jaxdoctor.rules._mismatch import remedies, structures
from jaxdoctor.rules._mismatch.remedies import Remedy
from jaxdoctor.rules._mismatch.sides import Side
from jaxdoctor.rules.branch_mismatch import _choice, _reductions
from jaxdoctor.rules.branch_mismatch._branches import Branches
from jaxdoctor.source import syntax

Part = tuple[Side, Tree]


def options(branches: Branches) -> list[list[Remedy]]:
    """The alternatives for each thing to change, likeliest first."""
    if whole := list(_unused_result(branches)) or list(_reordering(branches)):
        return [whole]
    found = [each for difference in branches.differences for each in _for_difference(branches, difference)]
    usual = found if all(found) else [_choice.outside_the_trace(branches)]
    first = branches.differences[0]
    is_one_shape = len(branches.differences) == 1 and first.aspect == "shape"
    reduced = list(_reductions.remedies(branches.sides, first)) if is_one_shape else []
    return [reduced + (usual[0] if len(usual) == 1 else [])] if reduced else usual


def _for_difference(branches: Branches, difference: Difference) -> Iterator[list[Remedy]]:
    parts, path = list(zip(branches.sides, difference.parts, strict=True)), difference.path
    if difference.aspect == "dtype":
        yield from _casts(parts, path)
    elif difference.aspect == "varying":
        yield from ([remedy] for remedy in remedies.vary(branches.sides, difference))
    elif difference.aspect == "static":
        yield []
    elif all(part.kind == "dict" for part in difference.parts):
        yield from _entries(parts, path)
    else:
        model = max(parts, key=partial(_authority, branches, difference))[1]
        for side, part in parts:
            if facet(part, difference.aspect) == facet(model, difference.aspect):
                continue
            if difference.aspect == "structure":
                yield list(structures.restructure(side, path, part, model))
            else:
                yield list(_shapes(branches, side, path, part, model))


def _authority(branches: Branches, difference: Difference, candidate: Part) -> tuple[object, ...]:
    """How likely a branch is to have the type that was meant."""
    side, part = candidate
    shape = part.type.shape if part.type else ()
    size = math.prod(shape) if difference.aspect == "shape" else sum(1 for _ in part.leaves())
    is_computed = part.kind != "None" and side.fill_value(difference.path) is None
    votes = sum(facet(each, difference.aspect) == facet(part, difference.aspect) for each in difference.parts)
    is_wrapped = len(part.children) == 1 and part.kind in ("tuple", "list")
    given = (operand.at(difference.path) for operand in branches.given)
    is_as_given = any(each is not None and each.matches(part) for each in given)
    outvotes = difference.aspect == "shape" and votes > 1 and _lacks_only_unit_axes(shape, difference)
    spelling = -len(shape), bool(part.fields), part.kind == "tuple"
    return outvotes, is_computed, size, votes, not is_wrapped, is_as_given, *spelling


def _lacks_only_unit_axes(shape: tuple[int, ...], difference: Difference) -> bool:
    shapes = (part.type.shape for part in difference.parts if part.type)
    return all(len(shape) <= len(other) and remedies.differs_by_unit_axes(shape, other) for other in shapes)


def _casts(parts: Sequence[Part], path: Path) -> Iterator[list[Remedy]]:
    """A placeholder takes the dtype of the computed values where it can. Otherwise the narrower side is widened."""
    typed = [(side, part.type.dtype, side.fill_value(path)) for side, part in parts if part.type]
    target = arrays.common_dtype({dtype for _, dtype, value in typed if value is None} or {typed[0][1]})
    is_computed = any(value is None for _, _, value in typed)
    if not (target and is_computed and all(value is None or arrays.holds(target, value) for _, _, value in typed)):
        target = arrays.common_dtype({dtype for _, dtype, _ in typed})
    yield from ([remedies.cast(side, path, target)] if target else [] for side, dtype, _ in typed if dtype != target)


def _entries(parts: Sequence[Part], path: Path) -> Iterator[list[Remedy]]:
    every = Tree("dict", children={key: child for _, part in parts for key, child in part.children.items()})
    odd = [key for key in every.children if any(key not in part.children for _, part in parts)]
    if len(odd) == 2 and len({len(part.children) for _, part in parts}) == 1 and structures.is_misspelling(*odd):
        wrong = min(reversed(odd), key=partial(_mentions, parts[0][0].call))
        every = next(part for _, part in parts if wrong not in part.children)
    for side, part in parts:
        if part.children.keys() != every.children.keys():
            yield list(structures.restructure(side, path, part, every))


def _mentions(near: ast.AST, key: Key) -> int:
    return sum(each.value == key for each in syntax.program(near).nodes(ast.Constant, containing=str(key)))


def _shapes(branches: Branches, side: Side, path: Path, part: Tree, model: Tree) -> Iterator[Remedy]:
    if part.type is None or model.type is None:
        return
    have, want = part.type.shape, model.type.shape
    if refilled := list(remedies.refill(side, path, part, model, exact=False)):
        yield from refilled
        return
    made = side.operations.get(path)
    is_cut = made is not None and made.primitive == "slice" and len(have) == len(want)  # a row is not a broadcast
    reshaped = [] if is_cut else list(remedies.reshape(side, path, have, want))
    if remedies.differs_by_unit_axes(have, want):
        yield from reshaped
        return
    if len(have) == len(want) and all(size <= wanted for size, wanted in zip(have, want, strict=True)):
        title = f"pad {side.phrase} with zeros to {want}"
        reshaped.append(
            Remedy(
                title,
                side.place(path),
                partial(_pad, side, path, have, want),
                note=padding.NOTE,
                differs_by_design=True,
            )
        )
    outside = _choice.outside_the_trace(branches)
    yield from [*outside, *reshaped] if _choice.is_meant_to_be_static(branches) else [*reshaped, *outside]


def _pad(side: Side, path: Path, have: tuple[int, ...], want: tuple[int, ...]) -> list[Edit]:
    node, made, library = side.editable(path), side.operations.get(path), side.facts.dialect.library
    cuts = [each for each in ast.walk(node) if isinstance(each, ast.Slice)]
    is_cut_from_whole = made is not None and node is side.operation(path) and made.operands[0].shape == want
    keeps_front = cuts and all(cut.lower is None and cut.step is None for cut in cuts)
    if isinstance(node, ast.Subscript) and is_cut_from_whole and keeps_front and library == "jax.numpy":
        return padding.pad_slice(node)
    return padding.pad(node, have, want, library)


def _reordering(branches: Branches) -> Iterator[Remedy]:
    """One of two branches returns the right things in the wrong order. One that keeps the operands' order is right."""
    found = branches.differences
    can_refill = all(any(side.fill_value(each.path) is not None for side in branches.sides) for each in found)
    if len(branches.sides) == 2 and not can_refill:
        first, second = branches.sides
        odd, model = (first, second) if any(map(second.tree.matches, branches.given)) else (second, first)
        yield from structures.reorder(odd, model, found)
        yield from structures.reorder(model, odd, found)


def _unused_result(branches: Branches) -> Iterator[Remedy]:
    """The `cond` is there for a side effect, and a branch that does nothing returns a dummy."""
    others = [side for side in branches.sides if side.tree.kind != "None"]
    is_unused = isinstance(syntax.parent(branches.call), ast.Expr) and len(others) < len(branches.sides)
    dummies = [side.expression for side in others if side.expression and not _calls(side.expression)]
    if is_unused and len(dummies) == len(others):
        yield Remedy("return `None` from every branch", dummies[0], lambda: [basic.replace(d, "None") for d in dummies])


def _calls(expression: ast.expr) -> bool:
    return any(isinstance(node, ast.Call) for node in ast.walk(expression))
