"""The statements that write to something outside their own function's locals."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from jaxdoctor.source import graphs, names, syntax
from jaxdoctor.source.program import Program

ADDERS = frozenset({"append", "appendleft", "extend", "insert", "add", "put", "update", "setdefault", "__setitem__"})
"""The methods by which a container takes a value in."""
_SETTERS = ("setattr", "__setattr__")


@dataclass(frozen=True)
class Store:
    node: ast.expr  # an assignment's target, or a call such as `xs.append(v)`
    place: ast.expr  # the target, or what the call changes
    function: syntax.Function

    @property
    def sets_attribute(self) -> bool:
        """Whether it sets an attribute: by assignment, by `setattr`, or through `__dict__`."""
        match self.node:
            case ast.Call(func=callee):
                return syntax.identifier(callee) in _SETTERS or self.place is not getattr(callee, "value", None)
        return isinstance(self.node, ast.Attribute)

    @property
    def keys(self) -> tuple[str | None, ...]:
        """The names, attributes and item keys from the root down. None stands for any key."""
        match self.node:
            case ast.Call(args=[_, ast.Constant(value=str(name)), _]) if self.sets_attribute:
                return (*keys_of(self.place), name)
            case ast.Call():
                return (*keys_of(self.place), None)
        return keys_of(self.place)

    @property
    def reads_itself(self) -> bool:
        """Whether the new value is computed from the old, directly or through the function's locals."""
        statement = syntax.statement(self.node)
        if isinstance(statement, ast.AugAssign) or not isinstance(statement, ast.Assign | ast.AnnAssign):
            return isinstance(statement, ast.AugAssign)
        used = graphs.closure(ast.walk(statement.value) if statement.value else (), self._assigned_to)
        return ast.unparse(self.place) in (ast.unparse(node) for node in used if isinstance(node, type(self.place)))

    def _assigned_to(self, node: ast.AST) -> Iterator[ast.AST]:
        """The nodes of every value that a local variable is given."""
        if isinstance(node, ast.Name) and names.scope_of(node.id, node) is self.function:
            values = (getattr(syntax.statement(binding), "value", None) for binding in names.bindings(node.id, node))
            yield from (part for value in filter(None, values) for part in ast.walk(value))


def keys_of(place: ast.expr) -> tuple[str | None, ...]:
    match place:
        case ast.Name(id=name):
            return (name,)
        case ast.Attribute(value=base, attr=name):
            return (*keys_of(base), name)
        case ast.Subscript(base, index) | ast.Call(ast.Attribute(base, "setdefault"), [index, _]):
            return (*keys_of(base), repr(index.value) if isinstance(index, ast.Constant) else None)
    return (None,)


def in_function(function: syntax.Function) -> Iterator[Store]:
    for node in syntax.walk_scope(function):
        match node:
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                yield Store(node, node, function)
            case ast.Name(id=name, ctx=ast.Store()) if names.declarations(name, function):
                yield Store(node, node, function)
            case ast.Call(func=setter, args=[place, _, _]) if syntax.identifier(setter) in _SETTERS:
                yield Store(node, place, function)
            case ast.Call(
                ast.Attribute(ast.Attribute(place, "__dict__") | ast.Call(ast.Name("vars"), [place]), "update")
            ):
                yield Store(node, place, function)
            case ast.Call(func=ast.Attribute(value=place, attr=method)) if method in ADDERS:
                is_default = method == "setdefault" and syntax.identifier(syntax.parent(node)) not in ADDERS
                if isinstance(syntax.parent(node), ast.Expr | ast.Lambda) or is_default:
                    yield Store(node, place, function)


def in_program(program: Program) -> Iterator[Store]:
    for document in program.documents():
        for node in document.nodes:
            if isinstance(node, syntax.Function):
                yield from in_function(node)
