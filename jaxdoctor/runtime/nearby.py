"""Lists the arrays that a patch at a failed call could take a shape from."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from jaxdoctor.evidence.core import Site
from jaxdoctor.evidence.trees import Tree
from jaxdoctor.runtime import objects, values
from jaxdoctor.runtime.crash import Crash
from jaxdoctor.runtime.dimensions import Dimensions
from jaxdoctor.runtime.trees import describe
from jaxdoctor.source import syntax
from jaxdoctor.source.program import Program

_MOST_LEAVES = 200
_MOST_DEPTH = 4


def arrays(crash: Crash, program: Program, functions: Sequence[Site | None], dimensions: Dimensions) -> dict[str, Tree]:
    """By their text: the caller's locals, and what the call and the traced functions mention."""
    import jax

    user = next((call for call in reversed(crash.calls) if call.is_user), None)
    if user is None or (call := program.node(user.site)) is None:
        return {}
    held = {} if user.name == "<module>" else dict(user.locals)
    scope = values.scope_of(user.frame)
    for code in filter(None, (call, *map(program.function, functions))):
        mentions = (node for node in ast.walk(code) if isinstance(node, ast.Name | ast.Attribute))
        held |= {syntax.text(node): values.evaluate(node, scope) for node in mentions}
    flat = {text: jax.tree.flatten(value) for text, value in held.items() if _is_arrays(value)}
    axes = {text: list(map(dimensions.of, leaves)) for text, (leaves, _) in flat.items() if len(leaves) <= _MOST_LEAVES}
    return {text: dimensions.label(describe(flat[text][1], flat[text][0]), found) for text, found in axes.items()}


def _is_arrays(value: object) -> bool:
    """An array, or plain containers that hold only arrays and numbers."""
    walk = objects.Walk(lambda part: objects.items(part, _MOST_LEAVES + 1), _MOST_LEAVES * (_MOST_DEPTH + 1))
    nodes = walk.depth_first(value)
    return all(node.depth <= _MOST_DEPTH and _is_plain(node) for node in nodes) and not walk.is_cut_short


def _is_plain(node: objects.Node) -> bool:
    cls: type = type(node.value)
    if cls is dict:
        return set(map(type, node.value)) == {str}
    if issubclass(cls, tuple | list):
        return bool(objects.items(node.value, 1))
    return (node.depth > 0 and cls in (bool, int, float)) or values.array_type(node.value) is not None
