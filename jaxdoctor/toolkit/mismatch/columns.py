"""Fixes a result that came out too large because a column was broadcast against a row of its own length."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator, Sequence
from functools import partial

from jaxdoctor import wording
from jaxdoctor.evidence.control_flow import Operation
from jaxdoctor.evidence.trees import Path
from jaxdoctor.report import Edit
from jaxdoctor.rewrite import arrays, basic
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import dataflow, names, syntax
from jaxdoctor.source.program import program_of
from jaxdoctor.toolkit.fault import PatchOption, innermost, option
from jaxdoctor.toolkit.mismatch.retyping import Shape, drop_unit_axis
from jaxdoctor.toolkit.mismatch.sides import Side


def is_outer_broadcast(side: Side, path: Path, other: Shape) -> bool:
    """`x[:, None] * x` asks for a square, which is meant unless it ends up in the place of a vector."""
    if path not in side.crossings:
        return False
    part, column = side.tree.at(path), _column(side.crossings[path][0])
    is_square = part is not None and part.type is not None and part.type.shape == (*column[:-1], column[-2])
    return (is_square and bool(other)) or not all(map(_asks_for_column, _operands(side, path, columns=True)))


def _column(made: Operation) -> Shape:
    return max((shape for shape in made.shapes if shape[-1:] == (1,)), key=math.prod)


def _asks_for_column(column: ast.expr) -> bool:
    made = names.resolve(_inside_scaling(column))
    return any(drop_unit_axis(column)) or dataflow.called(made) in ("reshape", "expand_dims")


def as_vectors(side: Side, path: Path) -> Iterator[PatchOption]:
    """Every column that goes into the square, since each alone would make one."""
    columns = [_inside_scaling(column) for column in _operands(side, path, columns=True)]
    first = innermost(program_of(side.call), side.crossings[path][0].stack) or side.place(path)
    yield from drop_unit_axis(columns[0]) if len(columns) == 1 else ()
    listed = wording.quoted(dict.fromkeys(map(syntax.brief, columns)))
    title = f"make {listed} a vector, not a column" if len(columns) == 1 else f"make {listed} vectors, not columns"
    yield option(title, first, partial(_flatten, side, columns))


def as_columns(side: Side, path: Path) -> Iterator[PatchOption]:
    if vectors := _operands(side, path, columns=False):
        edits = [basic.replace(vector, f"{basic.operand(vector)}[..., None]") for vector in vectors]
        yield option(f"make {wording.quoted(map(syntax.brief, vectors))} a column too", vectors[0], lambda: edits)


def _operands(side: Side, path: Path, *, columns: bool) -> list[ast.expr]:
    """The columns, or else the rows, as they are written. Empty if one of them is not."""
    found: list[ast.expr] = []
    for made in side.crossings[path]:
        column = _column(made)
        wanted = [column] if columns else [column[:-1], column[-2:-1]]
        match innermost(program_of(side.call), made.stack):
            case ast.BinOp(left=left, right=right) | ast.AugAssign(target=left, value=right):
                written = [left, right]
            case ast.Compare(left=left, comparators=others):
                written = [left, *others]
            case node:
                written = getattr(node, "args", [])
        if len(written) != len(made.operands):
            return []
        found += [node for node, its in zip(written, made.shapes, strict=True) if its in wanted]
    return list(dict.fromkeys(found))


def _inside_scaling(column: ast.expr) -> ast.expr:
    """The `v` of `0.99 * v`."""
    match column:
        case ast.BinOp(ast.Constant(), _, inner) | ast.BinOp(inner, _, ast.Constant()) | ast.UnaryOp(_, inner):
            return _inside_scaling(inner)
    return column


def _flatten(side: Side, columns: Sequence[ast.expr]) -> list[Edit]:
    if not columns or any(isinstance(getattr(column, "ctx", None), ast.Store) for column in columns):
        raise Decline("the columns are not written out")
    writers = (arrays.Arrays(column, side.facts.dialect) for column in columns)
    return [edit for writer in writers for edit in writer.apply("squeeze", "axis=-1")]
