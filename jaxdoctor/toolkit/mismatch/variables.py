"""Whether a variable has the same value at two places."""

from __future__ import annotations

import ast

from jaxdoctor.source import names, syntax


def last_binding(name: str, at: ast.AST) -> ast.AST | None:
    """A variable of an enclosing function has its last value by the time that an inner one runs."""
    found = names.bindings(name, at)
    if found and syntax.function(found[-1]) is syntax.function(at):
        place = _position(syntax.statement(at))
        found = [binding for binding in found if isinstance(binding, ast.arg) or _position(binding) < place]
    return found[-1] if found else None


def is_same_value(text: str, known_at: ast.AST, node: ast.AST) -> bool:
    """Whether an expression's names mean at `node` what they mean at `known_at`."""
    expression = ast.parse(f"({text})")
    own = {argument.arg for argument in ast.walk(expression) if isinstance(argument, ast.arg)}
    return all(last_binding(name, known_at) is last_binding(name, node) for name in syntax.names_in(expression) - own)


def _position(node: ast.AST) -> tuple[int, tuple[int, int]]:
    return syntax.document(node).cell or 0, syntax.span(node).start
