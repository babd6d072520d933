"""The transformations around a callable, whether or not the function inside them is the user's."""

from __future__ import annotations

import ast

from jaxdoctor.source import names, syntax, transformations
from jaxdoctor.source.transformations import Transformation

_MOST_LAYERS = 12


def around(expression: ast.AST) -> list[Transformation]:
    """Outermost first."""
    if reached := transformations.callee(expression):
        return list(reached.transformations)
    found = []
    for _ in range(_MOST_LAYERS):
        node = names.resolve(expression)
        if applied := transformations.transformation(node):
            found.append(applied)
            expression = applied.targets[0]
        elif isinstance(node, ast.Call):  # a partial, a factory of the user's, or a class that Flax has transformed
            made = names.resolve(node.func)
            results = syntax.results(made) if isinstance(made, syntax.Function) else []
            expression = node.args[0] if transformations.is_partial(node) else results[0] if results else node.func
        else:
            break
    return found
