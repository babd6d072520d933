"""Follows values forward, from some names to all that is computed from them."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from jaxdoctor.source import callees, dataflow, names, syntax


class Taint:
    """The names that depend on some starting ones, through assignments and calls to the user's functions."""

    def __init__(self, seeds: Iterable[tuple[syntax.Function, str]]) -> None:
        self._names = set(seeds)
        self.functions = list(dict.fromkeys(function for function, _ in self._names))
        count = 0
        while count != len(self._names):
            count = len(self._names)
            for function in self.functions:
                self._spread(function)

    def reaches(self, expression: ast.AST) -> bool:
        used = (node for node in dataflow.value_nodes(expression) if isinstance(node, ast.Name))
        return any((names.scope_of(node.id, node), node.id) in self._names for node in used)

    def _spread(self, function: syntax.Function) -> None:
        for node in syntax.walk_scope(function):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                value = dataflow.given_to(node)
                # What a loop counts is plain, whatever it runs over.
                if value is not None and dataflow.builtin(value) not in ("range", "enumerate") and self.reaches(value):
                    self._names.add((function, node.id))
            elif isinstance(node, ast.Call) and self.reaches(node) and (reached := callees.callee(node.func)):
                passed = dict(zip(reached.unfilled, node.args, strict=False))
                passed |= {each.arg: each.value for each in node.keywords if each.arg}
                self._names |= {(reached.function, name) for name, value in passed.items() if self.reaches(value)}
                self.functions += [] if reached.function in self.functions else [reached.function]
