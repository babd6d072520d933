"""Where state goes in a result. A result is a tree of pairs, and a path leads to the part that state is paired with."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Sequence

from jaxdoctor.report import Edit
from jaxdoctor.rewrite import basic, containers

ResultPath = tuple[int, ...]


def part(node: ast.expr | None, path: ResultPath) -> ast.expr | None:
    """The part of a returned expression or of an assignment's target. None if the text does not show it."""
    for index in path:
        if not isinstance(node, ast.Tuple) or len(node.elts) != 2 or any(isinstance(e, ast.Starred) for e in node.elts):
            return None
        node = node.elts[index]
    return node


def spell(paths: Collection[ResultPath], leaf: Callable[[ResultPath], str], at: ResultPath = ()) -> str:
    """The smallest tree that shows every path, with no brackets around the whole."""
    if not any(len(path) > len(at) and path[: len(at)] == at for path in paths):
        return leaf(at)
    pair = ", ".join(spell(paths, leaf, (*at, index)) for index in (0, 1))
    return f"({pair})" if at else pair


def group(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"({', '.join(items)})"


def stand_in(node: ast.expr, added: str) -> Edit:
    """Puts a group in the place of a part that held nothing."""
    return basic.replace(node, ungrouped(added) if containers.stands_alone(node) else added)


def ungrouped(added: str) -> str:
    return added[1:-1] if added.startswith("(") else added
