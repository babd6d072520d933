"""Which names and values an expression depends on, as far as the text shows."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator

from jaxdoctor.source import callees, graphs, names, routes, syntax

_STATIC_ATTRIBUTES = frozenset({"shape", "ndim", "size", "dtype"})
_STATIC_CALLS = frozenset({"len", "isinstance", "hasattr", "callable", "type", "shape", "ndim", "size"})
_MOST_SWEPT = 8  # a loop over more settings than this is no sweep


def called(node: ast.AST | None) -> str:
    """The last name of what a call calls: "sum" for `jnp.sum(x)`, `x.sum()` and `sum(x)`. Empty for other nodes."""
    if not isinstance(node, ast.Call):
        return ""
    spelled = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
    return (names.qualified(node.func) or spelled).rpartition(".")[2]


def builtin(node: ast.AST | None) -> str:
    """The name of the builtin function that a node calls. Empty for other nodes."""
    match node:
        case ast.Call(func=ast.Name(id=name)) if not names.bindings(name, node):
            return name
    return ""


def read(*nodes: ast.AST) -> set[str]:
    found = set()
    for node in (inner for root in nodes for inner in ast.walk(root)):
        match node:
            case ast.Name(id=name, ctx=ast.Load()) | ast.AugAssign(target=ast.Name(id=name)):
                found.add(name)
    return found


def assigned(*nodes: ast.AST) -> list[str]:
    """The names that statements bind in their own scope, in the order of the text."""
    targets = (
        node
        for root in nodes
        for node in ast.walk(root)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        if syntax.function(node) is syntax.function(root) and not syntax.enclosing(node, ast.comprehension)
    )
    return list(dict.fromkeys(node.id for node in sorted(targets, key=lambda node: (node.lineno, node.col_offset))))


def is_bound_before(name: str, node: ast.AST) -> bool:
    """Whether the node's own function binds a name above the node, on some path."""
    found = names.bindings(name, node) if names.scope_of(name, node) is syntax.function(node) else []
    home = syntax.document(node)
    return any(syntax.document(binding) is not home or syntax.is_before(binding, node) for binding in found)


def read_after(statement: ast.stmt) -> set[str]:
    """The names that may be read once a statement has run: below it, or on the next pass of a loop around it."""
    function = syntax.function(statement)
    end = syntax.span(statement).end
    scope = syntax.walk_scope(syntax.scope(statement))
    found = read(*(node for node in scope if hasattr(node, "lineno") and syntax.span(node).start >= end))
    for loop in syntax.ancestors(statement):
        if isinstance(loop, ast.For | ast.While) and syntax.function(loop) is function:
            found |= {name for name in read(loop) if is_bound_before(name, loop)}
    return found


def is_static(node: ast.AST) -> bool:
    """Whether an expression is concrete even for a tracer: `x.shape`, `len(x)`, `x is None`."""
    match node:
        case ast.Attribute(attr=attribute):
            return attribute in _STATIC_ATTRIBUTES
        case ast.Compare(ops=[ast.Is() | ast.IsNot()]):
            return True
    return called(node) in _STATIC_CALLS


def value_nodes(expression: ast.AST) -> Iterator[ast.AST]:
    """The subexpressions whose values affect an expression. Static ones are left out."""
    if not is_static(expression) and not isinstance(expression, ast.Lambda):
        yield expression
        for child in ast.iter_child_nodes(expression):
            if isinstance(child, ast.expr | ast.keyword | ast.comprehension):
                yield from value_nodes(child)


def given_to(target: ast.AST) -> ast.expr | None:
    """The expression that a target takes its value from, whole or in part."""
    match syntax.holder(target) if isinstance(target, ast.Name) else None:
        case ast.For(iter=values) | ast.comprehension(iter=values):
            return values
        case ast.Assign(value=whole) | ast.AugAssign(value=whole):
            return names.assigned_value(target) or whole
    return names.assigned_value(target)


def backward_slice(expression: ast.AST, follow: Callable[[ast.AST], object] = syntax.function) -> list[ast.AST]:
    """The value nodes of an expression and of the assignments behind it, as far back as the parameters.

    `follow` says which bindings to go through. By default it stops at globals.
    """

    def behind(node: ast.AST) -> Iterable[ast.AST]:
        binding = names.definition(node) if isinstance(node, ast.Name) and syntax.is_load(node) else None
        if binding is None or not follow(binding):
            return ()
        return [binding] if isinstance(binding, ast.arg) else value_nodes(value) if (value := given_to(binding)) else ()

    return graphs.closure(value_nodes(expression), behind)


def parameters_behind(expression: ast.AST) -> list[ast.arg]:
    """The parameters whose values an expression is computed from. Their shapes do not count."""
    return [node for node in backward_slice(expression) if isinstance(node, ast.arg)]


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
        used = (node for node in value_nodes(expression) if isinstance(node, ast.Name))
        return any((names.scope_of(node.id, node), node.id) in self._names for node in used)

    def _spread(self, function: syntax.Function) -> None:
        for node in syntax.walk_scope(function):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                value = given_to(node)
                # What a loop counts is plain, whatever it runs over.
                if value is not None and builtin(value) not in ("range", "enumerate") and self.reaches(value):
                    self._names.add((function, node.id))
            elif isinstance(node, ast.Call) and self.reaches(node) and (reached := callees.callee(node.func)):
                passed = dict(zip(reached.unfilled, node.args, strict=False))
                passed |= {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
                self._names |= {(reached.function, name) for name, value in passed.items() if self.reaches(value)}
                self.functions += [] if reached.function in self.functions else [reached.function]


def varies(expression: ast.AST, seen: set[ast.AST] | None = None) -> bool:
    """Whether a value changes from one pass of a loop to the next, as a step counter does."""
    seen = set() if seen is None else seen
    for node in value_nodes(expression):
        if isinstance(node, ast.Attribute) and (cls := names.class_of(node.value)):
            if any(isinstance(syntax.parent(member), ast.AugAssign) for member in names.members(cls, node.attr)):
                return True
        elif isinstance(node, ast.Name):
            fresh = [binding for binding in _reaching(node) if binding not in seen]
            seen.update(fresh)
            if any(_binding_varies(binding, seen) for binding in fresh):
                return True
    return False


def _reaching(use: ast.Name) -> list[ast.AST]:
    loops = {above for above in syntax.ancestors(use) if isinstance(above, ast.For | ast.While)}
    last = names.definition(use)
    return [node for node in names.bindings(use.id, use) if node is last or loops & set(syntax.ancestors(node))]


def _binding_varies(binding: ast.AST, seen: set[ast.AST]) -> bool:
    if isinstance(binding, ast.arg):
        return any(varies(value, seen) for value in routes.passed_for(binding))
    value = given_to(binding)
    if value is None:
        return False
    holder = syntax.parent(value)
    if isinstance(holder, ast.For | ast.comprehension):
        swept = names.resolve(value)
        return not (isinstance(swept, ast.List | ast.Tuple) and len(swept.elts) <= _MOST_SWEPT)
    in_loop = syntax.enclosing(binding, ast.For) or syntax.enclosing(binding, ast.While)
    is_computed = any(isinstance(node, ast.Call) and not builtin(node) for node in value_nodes(value))
    is_updated = isinstance(holder, ast.AugAssign) or names.bound_name(binding) in read(value)
    return bool(in_loop and (is_updated or is_computed)) or varies(value, seen)
