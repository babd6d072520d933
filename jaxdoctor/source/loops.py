"""Python loops and comprehensions, and what changes from one iteration to the next."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from jaxdoctor.source import graphs, syntax


@dataclass(frozen=True)
class PythonLoop:
    node: ast.AST  # the whole statement or comprehension
    header: ast.For | ast.comprehension | None  # None for `while`

    @cached_property
    def targets(self) -> set[str]:
        return syntax.names_in(self.header.target) if self.header else set()

    @cached_property
    def _sources(self) -> dict[str, set[str]]:
        """For each name that the loop binds, the names that it is computed from."""
        found: dict[str, set[str]] = {}
        for node in ast.walk(self.node):
            if node is not self.header:
                for name in assigned_by(node):
                    value = getattr(node, "value", None) or getattr(node, "iter", node)
                    itself = {name} if isinstance(node, ast.AugAssign) else set()
                    found.setdefault(name, set()).update(syntax.names_in(value), itself)
        return found

    def inputs(self, *expressions: ast.AST) -> set[str]:
        """The names that expressions depend on, through the loop's own assignments."""
        return self._closure({name for expression in expressions for name in syntax.names_in(expression)})

    def binds(self, expression: ast.AST) -> bool:
        return bool(syntax.names_in(expression) & (self.targets | self._sources.keys()))

    def varies(self, *expressions: ast.AST) -> bool:
        """Whether expressions depend on the loop variable, or on a value carried between iterations."""
        return any(
            name in self.targets or name in self._closure(self._sources.get(name, set()))
            for name in self.inputs(*expressions)
        )

    def _closure(self, names: set[str]) -> set[str]:
        return set(graphs.closure(names, lambda name: self._sources.get(name, ())))


def around(node: ast.AST) -> Iterator[PythonLoop]:
    """The loops that repeat a node within its own function, innermost first."""
    path = [node, *syntax.ancestors(node)]
    for index, above in enumerate(path[1:], 1):
        if isinstance(above, syntax.Function):
            return
        if isinstance(above, ast.While):
            yield PythonLoop(above, None)
        elif isinstance(above, ast.For) and path[index - 1] in above.body:
            yield PythonLoop(above, above)
        elif isinstance(above, syntax.Comprehension) and above.generators[0].iter not in path:
            yield from (PythonLoop(above, generator) for generator in reversed(above.generators))


def is_repeated(node: ast.AST) -> bool:
    """Whether the node is inside a loop or comprehension of its own function, the header included."""
    loops = (above for above in syntax.ancestors(node) if isinstance(above, ast.For | ast.While | syntax.Comprehension))
    return any(syntax.function(loop) is syntax.function(node) for loop in loops)


def assigned_by(node: ast.AST) -> set[str]:
    """The names that an assignment or loop header binds, or stores into."""
    targets = getattr(node, "targets", None) or [getattr(node, "target", None)]
    stored = (part for target in filter(None, targets) for part in ast.walk(target))
    roots = (syntax.root(part) for part in stored if isinstance(part, ast.expr) and syntax.is_store(part))
    return {root.id for root in roots if isinstance(root, ast.Name)}


def is_only_shown(node: ast.AST) -> bool:
    """Whether the node's value is only passed to `print` or `display`."""
    calls = (above for above in syntax.ancestors(node) if isinstance(above, ast.Call))
    return any(isinstance(call.func, ast.Name) and call.func.id in ("print", "display") for call in calls)
