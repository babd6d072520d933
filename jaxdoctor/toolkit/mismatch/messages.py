"""The messages and the table that show the sides of a mismatch."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from jaxdoctor.evidence.control_flow import ControlFlow
from jaxdoctor.evidence.trees import Difference, Tree
from jaxdoctor.source import names, shapes, syntax
from jaxdoctor.toolkit.mismatch.sides import Side

_MOST_SHOWN = 8


def describe(part: Tree, difference: Difference) -> str:
    if difference.aspect == "static":
        changed = (name for name in part.static if len({other.static.get(name) for other in difference.parts}) > 1)
        return f"{part.kind}({', '.join(f'{name}={part.static[name]}'.removeprefix('=')[:60] for name in changed)})"
    if difference.aspect == "varying":
        return f"{part} varying over {', '.join(part.varying) or 'no axis'}"
    return str(part)


def table(sides: Sequence[Side], found: Sequence[Difference], root: str) -> Iterator[tuple[str, ...]]:
    """Each differing part, side by side, with the expression that made it."""
    for difference in found[:_MOST_SHOWN]:
        if difference.path:
            yield (root + sides[0].tree.spell(difference.path),)
        for side, part in zip(sides, difference.parts, strict=True):
            place = side.place(difference.path)
            yield side.name, describe(part, difference), "" if _is_imprecise(place, side) else syntax.brief(place)
        if difference.aspect == "shape" and (marker := _axis_marker(difference)):
            yield "", marker
    if len(found) > _MOST_SHOWN:
        yield (f"and {len(found) - _MOST_SHOWN} more",)


def size_labels(place: ast.AST) -> Iterator[tuple[ast.AST, str]]:
    """Where the sizes that an array is made with were set, which may be cells earlier."""
    for size in shapes.written(place) or ():
        for name in (node for node in ast.walk(size) if isinstance(node, ast.Name)):
            if isinstance(value := names.follow(name), ast.expr) and not isinstance(syntax.parent(name), ast.Attribute):
                yield value, f"`{name.id}` is set here"


def callee(call: ast.AST) -> ast.AST:
    return call.func if isinstance(call, ast.Call) else call


def construct(call: ast.AST, facts: ControlFlow) -> str:
    """The `cond` or loop, in the user's spelling if it is they who call it."""
    spelled = syntax.brief(callee(call))
    return spelled if spelled.endswith(facts.construct) else facts.construct


def _is_imprecise(place: ast.AST, side: Side) -> bool:
    return place is side.call or isinstance(place, ast.FunctionDef)


def _axis_marker(difference: Difference) -> str | None:
    types = [part.type for part in difference.parts if part.type]
    if len({(kind.dtype, len(kind.shape)) for kind in types}) > 1:
        return None
    axis = next(i for i, sizes in enumerate(zip(*(kind.shape for kind in types), strict=True)) if len(set(sizes)) > 1)
    before = "".join(f"{size}," for size in types[0].shape[:axis])
    return " " * len(f"{types[0].dtype}[{before}") + f"^ axis {axis}"
