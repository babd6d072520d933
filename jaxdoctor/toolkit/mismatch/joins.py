"""Fixes a buffer that comes back longer, because an entry was joined to it and none was dropped."""

from __future__ import annotations

import ast

from jaxdoctor.evidence.trees import Path
from jaxdoctor.report import Edit
from jaxdoctor.rewrite import basic
from jaxdoctor.source import placeholders, syntax
from jaxdoctor.toolkit.mismatch.sides import Side

NOTE = "the array stays a window on the latest entries"
RESIZING = ("slice", "gather", "concatenate", "pad")  # the primitives that change an array's length
_JOINS = ("concatenate", "concat", "append", "hstack", "vstack")


def pieces(side: Side, path: Path) -> list[ast.expr]:
    """The two things that a side joins."""
    node = side.operation(path)
    if not isinstance(node, ast.Call) or (name := placeholders.array_function(node)) not in _JOINS or not node.args:
        return []
    joined = node.args[:2] if name == "append" else getattr(node.args[0], "elts", [])
    return list(joined) if len(joined) == 2 else []


def slide(joined: list[ast.expr], old: ast.expr, axis: int, added: int) -> list[Edit]:
    """Drops as many entries from the far end of `old` as are added."""
    new = joined[old is joined[0]]
    count = "1" if added == 1 and _is_one_entry(new) else f"{basic.operand(new)}.shape[{axis}]"
    kept = f"{count}:" if old is joined[0] else f":-{count}"
    return [basic.replace(old, f"{basic.operand(old)}[{':, ' * axis}{kept}]")]


def _is_one_entry(piece: ast.expr) -> bool:
    """`x[None]` and `[x]` say so, and `append` and `vstack` take an entry that lacks the axis."""
    is_listed = any(isinstance(node, ast.List) or ast.unparse(node) == "None" for node in ast.walk(piece))
    call = syntax.enclosing(syntax.parent(piece) or piece, ast.Call)
    return is_listed or (call is not None and placeholders.array_function(call) in ("append", "hstack", "vstack"))
