"""Finds the statement that changed a value which a compiled function had captured."""

from __future__ import annotations

import ast

from jaxdoctor.families.stale_capture.facts import ChangedValue
from jaxdoctor.source import loops, names, stores, syntax
from jaxdoctor.source.program import program_of


def ignored(
    change: ChangedValue, read: ast.expr, call: ast.AST | None, traced: list[syntax.Function]
) -> ast.AST | None:
    """The last candidate that ran before the call: an assignment if there is one, or else a call given the object."""
    root = syntax.root(read)
    if not isinstance(root, ast.Name):
        return None
    nodes = [
        node
        for node in program_of(read).nodes(ast.AST)
        if syntax.function(node) not in traced and (call is None or _may_precede(node, call))
    ]
    bound = [node for node in names.bindings(root.id, root) if node in nodes and not isinstance(node, ast.arg)]
    rebound = [node for index, node in enumerate(bound) if index or loops.is_repeated(node) or was_edited(node)]
    wanted = {*stores.keys_of(read)[1:], *change.keys}
    assigned = [node for node in nodes if node in rebound or _stores_into(node, root.id, wanted)]
    if assigned:
        return syntax.statement(assigned[-1])
    return next((node for node in reversed(nodes) if _is_given(node, root.id) and node is not call), None)


def was_edited(node: ast.AST) -> bool:
    """The node's cell ran before, without the node's statement as it now stands."""
    cell, span = syntax.document(node), syntax.span(syntax.statement(node))
    lines = set(cell.lines[span.line - 1 : span.end_line])
    earlier = (run for run in program_of(cell).history if cell.cell_id and run.cell_id == cell.cell_id)
    return any(not lines <= set(run.lines) for run in earlier)


def _may_precede(node: ast.AST, call: ast.AST) -> bool:
    if syntax.document(node) is not syntax.document(call) or syntax.function(node) is not syntax.function(call):
        return True
    shares_loop = any(loop.node in syntax.ancestors(node) for loop in loops.around(call))
    return shares_loop or syntax.span(node).start < syntax.span(call).start


def _stores_into(node: ast.AST, root: str, wanted: set[str | None]) -> bool:
    if not (isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store)):
        return False
    function, keys = syntax.function(node), stores.keys_of(node)
    if function is not None and syntax.name(function) in ("__init__", "__post_init__"):
        return False
    named = [key for key in keys[1:] if key and not key.isdigit()]
    if isinstance(node, ast.Subscript) and keys[-1] not in named:  # an element of an array
        return named[-1] in wanted if named else keys[0] == root
    return keys[-1] in wanted or keys[-1] == root


def _is_given(node: ast.AST, name: str) -> bool:
    if not isinstance(node, ast.Call) or loops.is_only_shown(node) or syntax.text(node.func) == "print":
        return False
    given = [*node.args, *([node.func] if isinstance(node.func, ast.Attribute) else [])]
    return any(getattr(syntax.root(argument), "id", None) == name for argument in given)
