"""Finds the expression that makes one part of a pytree, through names, displays and the user's own functions."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from jaxdoctor.evidence.trees import Key, Path, Tree
from jaxdoctor.source import callees, names, syntax, transformations

_MOST_STEPS = 24


@dataclass(frozen=True)
class Trail:
    """The expressions that stand for a part, from where it is used back to where it is made."""

    nodes: tuple[ast.expr, ...]
    editable: ast.expr  # the nearest to the origin that nothing else depends on
    rest: Path  # if the text never spells the part out, the nodes hold it, and this leads from them to it

    @property
    def use(self) -> ast.expr:
        return self.nodes[0]

    @property
    def origin(self) -> ast.expr:
        return self.nodes[-1]


def trail(expression: ast.expr, tree: Tree, path: Path = ()) -> Trail:
    """`tree` describes the value of `expression`."""
    nodes, editable, shared = [expression], expression, False
    for _ in range(_MOST_STEPS):
        if path and (part := member(nodes[-1], tree, path[0])) is not None:
            nodes, editable, tree, path = [part], part, tree.children[path[0]], path[1:]
            shared = False
        elif (source := (updated(nodes[-1]) if path else None) or _source(nodes[-1])) is not None:
            shared = shared or not is_only_use(nodes[-1])
            editable = editable if shared else source
            nodes.append(source)
        else:
            break
    return Trail(tuple(nodes), editable, path)


def member(container: ast.expr, tree: Tree, key: Key) -> ast.expr | None:
    """What a display, a constructor call or a store on a name gives for one key."""
    match container:
        case ast.Tuple(elts=members) | ast.List(elts=members) if len(members) != len(tree.children):
            return None
        case ast.Call(func=callee) if isinstance(key, str):
            called = ast.unparse(callee).rpartition(".")[2]
            if called in (tree.kind, "replace", "_replace"):
                position = tree.fields.index(key) if called == tree.kind and key in tree.fields else None
                return syntax.argument(container, position, key)
        case ast.Name():
            return _stored(container, key)
    return displayed(container, key)


def displayed(display: ast.expr, key: Key) -> ast.expr | None:
    """One member of a tuple, list or dict that is written out."""
    match display:
        case ast.Tuple(elts=members) | ast.List(elts=members) if isinstance(key, int) and key < len(members):
            return None if any(isinstance(each, ast.Starred) for each in members[: key + 1]) else members[key]
        case ast.Dict(keys=keys, values=members):
            pairs = zip(keys, members, strict=True)
            return next((value for k, value in pairs if isinstance(k, ast.Constant) and k.value == key), None)
    return None


def reads(name: str, at: ast.AST) -> list[ast.Name]:
    """Every read of the variable that `name` stands for at a node."""
    scope, document = names.scope_of(name, at), syntax.document(at)
    documents = [document] if scope or document.path else [c for c in document.program.cells if name in c.text]
    return [
        node
        for each in documents
        for node in each.nodes
        if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load)
        if names.scope_of(name, node) is scope
    ]


def _stored(use: ast.Name, key: Key) -> ast.expr | None:
    """The `value` of `name[key] = value`, between the name's definition and its use."""
    for read in reversed(reads(use.id, use)):
        match syntax.parent(read):
            case ast.Subscript(slice=ast.Constant(value=stored), ctx=ast.Store()) as target if stored == key:
                is_earlier = syntax.document(read) is not syntax.document(use) or read.lineno < use.lineno
                if is_earlier and names.definition(read) is names.definition(use):
                    return names.assigned_value(target)
    return None


def updated(expression: ast.expr) -> ast.expr | None:
    """The `old` of `{**old, ...}`, `dict(old, ...)` and `old.replace(...)`."""
    match expression:
        case ast.Dict(keys=[None, *rest], values=[old, *_]) if None not in rest:
            return old
        case ast.Call(func=ast.Name(id="dict" | "replace") | ast.Attribute(attr="replace"), args=[old]):
            return old
        case ast.Call(func=ast.Attribute(value=old, attr="replace" | "_replace"), args=[]):
            return old
    return None


def unpacked(name: str, path: Path, at: ast.AST) -> str | None:
    """The `b` of `a, b = name`."""
    function = syntax.function(at)
    for node in syntax.walk_scope(function) if function else ():
        match node, path:
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Name(id=source)), (int(index),):
                if source == name and index < len(targets) and (found := names.bound_name(targets[index])) != "_":
                    return found
    return None


def result_of(call: ast.Call) -> ast.expr | None:
    """What the user's function behind a call returns, if it returns in one place and nothing reshapes that."""
    reached = callees.callee(call.func)
    if reached is None or any(applied.kind not in ("jit", "checkpoint") for applied in reached.transformations):
        return None
    return syntax.only_result(reached.function)


def _source(expression: ast.expr) -> ast.expr | None:
    if isinstance(expression, ast.Call):
        return result_of(expression)
    if isinstance(expression, ast.Name) and (binding := names.definition(expression)) is not None:
        block = syntax.parent(syntax.statement(binding))
        if isinstance(block, ast.If | ast.For | ast.While | ast.Try) and block not in syntax.ancestors(expression):
            return None  # it may not have run
    found = names.follow(expression)
    return found if isinstance(found, ast.expr) else None


def is_only_use(expression: ast.expr) -> bool:
    if isinstance(expression, ast.Name):
        binding = names.definition(expression)
        same = [read for read in reads(expression.id, expression) if names.definition(read) is binding]
        is_chained = binding is not None and len(getattr(syntax.parent(binding), "targets", ())) > 1  # `a = b = value`
        return not isinstance(binding, ast.alias) and not is_chained and same == [expression]
    if isinstance(expression, ast.Call) and (reached := callees.callee(expression.func)):
        if isinstance(expression.func, ast.Name):
            return is_only_use(expression.func)
        return transformations.calls_to(reached.function) == [expression]
    return updated(expression) is not None
