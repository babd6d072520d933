"""Fixes a carry that the body makes longer or shorter on every step."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.trees import Path
from jaxdoctor.families.carry_mismatch.rules._loop import CarryLoop
from jaxdoctor.families.carry_mismatch.rules._unrolling import python_loop
from jaxdoctor.report import Edit
from jaxdoctor.rewrite import basic
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import names, placeholders, syntax
from jaxdoctor.toolkit.fault import PatchOption, option
from jaxdoctor.toolkit.mismatch import joins
from jaxdoctor.toolkit.mismatch.retyping import Shape


def is_resized(loop: CarryLoop, path: Path, before: Shape, after: Shape) -> bool:
    """Whether the body joins something to the carry, or cuts something off it."""
    made = loop.body.operations.get(path)
    is_from_carry = made is not None and any(operand.shape == before for operand in made.operands)
    is_cut = (made is not None and made.primitive in joins.RESIZING) or bool(joins.pieces(loop.body, path))
    return len(before) == len(after) and (0 in before or (is_from_carry and is_cut))


def options(loop: CarryLoop, path: Path, before: Shape, after: Shape) -> Iterator[PatchOption]:
    joined, node = joins.pieces(loop.body, path), loop.body.operation(path)
    axes = [axis for axis, (old, new) in enumerate(zip(before, after, strict=True)) if old != new]
    if joined and node is not None and len(axes) == 1:
        added = after[axes[0]] - before[axes[0]]
        is_buffer = loop.start.fill_value(path) == 0 or placeholders.dimensions(loop.start.origin(path))
        if is_buffer and before[axes[0]] > added:
            old = next((piece for piece in joined if _is_carried(loop, piece)), joined[0])
            slide = partial(joins.slide, joined, old, axes[0], added)
            yield option("drop the oldest entry on each step", node, slide, note=joins.NOTE)
        if before[0] == 0 and added == 1 and axes == [0] and loop.fact.call.construct == "fori_loop":
            edits = partial(_preallocate, loop, path, node, joined, after)
            yield option("make room for every step at the start, and write by index", node, edits, exact=True)
    yield from python_loop(loop, exact=0 in before, at=node)


def _is_carried(loop: CarryLoop, piece: ast.expr) -> bool:
    """Whether an expression is the carry or a part of it, untouched."""
    root = syntax.root(piece)
    binding = names.definition(root) if isinstance(root, ast.Name) else None
    source = getattr(syntax.statement(binding), "value", None) if isinstance(binding, ast.Name) else root
    return isinstance(source, ast.expr) and ast.unparse(syntax.root(source)) == loop.carry


def _preallocate(loop: CarryLoop, path: Path, node: ast.AST, joined: list[ast.expr], row: Shape) -> list[Edit]:
    history, entry = joined
    lower, upper, start = loop.argument("lower"), loop.argument("upper"), loop.start.editable(path)
    made, end = loop.body.operations[path], loop.body.tree.at(path)
    if not (lower and upper and len(loop.inputs) > 1 and end and end.type and _is_carried(loop, history)):
        raise Decline("the loop is not plain")
    binding, counter = names.definition(history) if isinstance(history, ast.Name) else None, loop.inputs[-2]
    if (binding and names.reads_of(binding)[1:]) or not loop.body.receives(counter, node):
        raise Decline("the body reads what it has collected")
    if syntax.function(start) is not syntax.function(loop.call):
        raise Decline("the bounds are not known where the carry starts")
    offset = "" if ast.unparse(lower) == "0" else f" - {basic.operand(lower)}"
    written, writer = placeholders.dimensions(start) or [], loop.start.arrays(start)
    if not written and row[1:]:
        raise Decline("the start does not spell out the size of an entry")
    sizes = [syntax.text(upper) + offset, *map(syntax.text, written[1:])]
    dtype = "" if end.type.dtype == "float32" else f", dtype={writer.dtype(end.type.dtype)}"
    shape = sizes[0] if len(sizes) == 1 else f"({', '.join(sizes)})"
    zeros = f"{writer.name('zeros')}({shape}{dtype})"
    value = _one_entry(entry, len(made.operands[-1].shape) == len(row))
    stored = f"{basic.operand(history)}.at[{counter}{offset}].set({value})"
    return [*writer.become(zeros), basic.replace(node, stored)]


def _one_entry(entry: ast.expr, is_batch: bool) -> str:
    """The `x` of `x[None]` and `jnp.array([x])`."""
    match entry:
        case ast.Subscript(value=value, slice=index) if ast.unparse(index) in ("None", "(None, :)", "(None, ...)"):
            return syntax.text(value)
        case ast.Call(args=[ast.List(elts=[value])]) if placeholders.array_function(entry) in ("array", "asarray"):
            return syntax.text(value)
    return f"{basic.operand(entry)}[0]" if is_batch else syntax.text(entry)
