"""Reduces a carry that `while_loop`'s condition needs as a scalar, but that the body returns as an array."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxdoctor.evidence.trees import Path
from jaxdoctor.families.carry_mismatch.rules._loop import CarryLoop
from jaxdoctor.source import callees, dataflow, parts, syntax
from jaxdoctor.toolkit.fault import PatchOption, option
from jaxdoctor.toolkit.mismatch.retyping import quoted

_CONNECTIVES = ("logical_and", "logical_or", "logical_not")


def reductions(loop: CarryLoop, path: Path) -> Iterator[PatchOption]:
    """The loop then goes on while any element asks for it."""
    end = loop.body.tree.at(path)
    read = _read_by_test(loop, path)
    if read and end and end.type and set(end.type.shape) != {1} and (name := _reduction(read)):
        title = f"carry the `{name}` of {quoted(loop.body, path)}, which the loop's test reads"
        yield option(title, loop.body.place(path), lambda: loop.body.arrays(loop.body.editable(path)).apply(name))


def _read_by_test(loop: CarryLoop, path: Path) -> ast.expr | None:
    """Where the test uses the part as it is, and does not reduce it."""
    given = loop.argument("cond_fun") if loop.fact.call.construct == "while_loop" else None
    reached = callees.callee(given) if given else None
    result = syntax.only_result(reached.function) if reached else None
    if reached is None or result is None or len(reached.unfilled) != 1:
        return None
    carry = reached.unfilled[0]
    spelled = (carry + loop.start.tree.spell(path), parts.unpacked(carry, path, result))
    pending = [result]
    for node in pending:
        if syntax.text(node).replace("'", '"') in spelled:
            return node
        if not isinstance(node, ast.Call) or dataflow.called(node) in _CONNECTIVES:
            pending += (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
    return None


def _reduction(read: ast.expr) -> str | None:
    match syntax.parent(read):
        case ast.Compare(left=left, ops=[ast.Gt() | ast.GtE() | ast.Lt() | ast.LtE() as order]):
            return "max" if isinstance(order, ast.Gt | ast.GtE) == (left is read) else "min"
        case above if isinstance(getattr(above, "op", None), ast.Invert) or dataflow.called(above) == "logical_not":
            return "all"
    return None
