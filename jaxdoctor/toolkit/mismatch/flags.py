"""Finds the value of a flag that one side leaves out. `False` is no neutral filler: it steers the program."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from jaxdoctor.evidence.trees import Path
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import callees, parts, syntax, wrappers

if TYPE_CHECKING:
    from jaxdoctor.toolkit.mismatch.sides import Side


def value(side: Side, path: Path, kept: str | None) -> str:
    """`kept` is the text of the flag's present value, where the side can reach it."""
    if side.name == "start":  # the body cannot have read it, and overwrites it
        return "False"
    others = [peer for peer in side.peers if peer.name != side.name and peer.function and peer.tree.at(path)]
    if len(found := set(_values_in_similar_branches(side, path))) == 1:
        return found.pop()
    # If every branch kept the flag, the choice would have no reason to return it.
    is_kept_by_others = bool(others) and all(other.passes_through(path) for other in others)
    if kept and not (is_kept_by_others and not side.parameters):
        return kept
    written = [_literal(other.origin(path)) for other in others]
    if len(written) == 1 and written[0]:  # it tells which of two branches ran
        return str(written[0] == "False")
    raise Decline("nothing shows which value the flag should have")


def _values_in_similar_branches(side: Side, path: Path) -> Iterator[str]:
    """What the same branch of a neighbouring choice gives the flag, where both are assigned to the same names."""
    own = syntax.parent(side.call)
    if not isinstance(own, ast.Assign) or len(path) != 1 or side not in side.peers:
        return
    for statement in syntax.block(own):
        if statement is own or not isinstance(statement, ast.Assign):
            continue
        applied = wrappers.transformation(statement.value)
        is_alike = ast.unparse(statement.targets[0]) == ast.unparse(own.targets[0])
        if applied and is_alike and applied.kind == side.facts.construct and len(applied.targets) == len(side.peers):
            reached = callees.callee(applied.targets[side.peers.index(side)])
            result = syntax.only_result(reached.function) if reached else None
            if result and (flag := _literal(parts.displayed(result, path[0]))):
                yield flag


def _literal(node: ast.expr | None) -> str | None:
    """The "True" of `True`, `jnp.array(True)` and `jnp.bool_(True)`."""
    match node:
        case ast.Constant(value=bool(flag)) | ast.Call(args=[ast.Constant(value=bool(flag)), *_]):
            return str(flag)
    return None
