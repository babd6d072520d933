"""Which of the user's functions an expression may stand for, also where only the running code knows for sure."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxdoctor.rewrite.draft import per_step
from jaxdoctor.source import names, syntax, transformations
from jaxdoctor.source.transformations import Callee

_MOST_HOPS = 3


@per_step
def candidates(expression: ast.AST) -> list[Callee]:
    """Follows a parameter to what its callers give, and a member of a collection to the classes that it may have."""
    return list(_candidates(expression, _MOST_HOPS))


def _candidates(expression: ast.AST, hops: int) -> Iterator[Callee]:
    if is_advanced(expression) and isinstance(expression, ast.expr) and (cls := names.class_of(expression)):
        yield from _method(cls, "__next__")
        return
    if reached := transformations.callee(expression):
        yield reached
        yield from _overrides(expression, reached)
        return
    if names.qualified(expression) or not isinstance(expression, ast.expr):
        return
    source = names.resolve(expression)
    if isinstance(source, ast.arg) and (cls := names.class_of(expression)):
        yield from _method(cls, "__call__")
    elif isinstance(source, ast.arg) and hops:
        for argument in _arguments_for(source):
            yield from _candidates(argument, hops - 1)
    elif collection := collection_of(expression):
        yield from (method for cls in _classes_in(collection) for method in _method(cls, "__call__"))
    elif isinstance(expression, ast.Attribute) and (collection := collection_of(expression.value)):
        yield from (method for cls in _classes_in(collection) for method in _method(cls, expression.attr))
    elif isinstance(expression, ast.Attribute) and isinstance(owner := names.resolve(expression.value), ast.arg):
        given = dict.fromkeys(filter(None, map(names.class_of, _arguments_for(owner))))
        yield from (method for cls in given for method in _method(cls, expression.attr))


def _overrides(expression: ast.AST, reached: Callee) -> Iterator[Callee]:
    """In a base class, `self.method` may be that of a subclass."""
    if isinstance(expression, ast.Attribute) and reached.bound and isinstance(names.resolve(expression.value), ast.arg):
        base = names.class_of(expression.value)
        for cls in syntax.program(expression).nodes(ast.ClassDef, containing=f"def {expression.attr}") if base else ():
            if base in list(names.lineage(cls))[1:]:
                yield from (each for each in _method(cls, expression.attr) if each.function is not reached.function)


def is_advanced(node: ast.AST) -> bool:
    """Whether the node is the `x` of `next(x)`."""
    above = syntax.parent(node)
    return isinstance(above, ast.Call) and above.args[:1] == [node] and syntax.identifier(above.func) == "next"


def collection_of(member: ast.AST) -> ast.expr | None:
    """The `layers` of `layers[0]`, or of the `layer` in `for layer in layers`, through `zip` and `enumerate`."""
    if isinstance(member, ast.Subscript):
        return member.value
    target = names.definition(member) if isinstance(member, ast.Name) else None
    above = syntax.parent(target) if target else None
    if isinstance(above, ast.For | ast.comprehension):
        match above.iter:
            case ast.Call(ast.Attribute(table, "values"), []):
                return table
        return above.iter
    loop = syntax.parent(above) if above else None
    if isinstance(above, ast.Tuple) and isinstance(target, ast.Name) and isinstance(loop, ast.For | ast.comprehension):
        match loop.iter, above.elts.index(target):
            case ast.Call(ast.Name("enumerate"), [collection, *_]) | ast.Call(ast.Attribute(collection, "items")), 1:
                return collection
            case ast.Call(ast.Name("zip"), collections), index if index < len(collections):
                return collections[index]
    return None


def _classes_in(collection: ast.expr) -> list[ast.ClassDef]:
    """Those that are made where the collection is written out. If it is filled later, any class of the user's."""
    while isinstance(collection, ast.Subscript) and isinstance(collection.slice, ast.Slice):
        collection = collection.value
    listed = names.resolve(collection)
    if isinstance(listed, ast.arg) or (isinstance(listed, ast.List) and not listed.elts):
        documents = (syntax.document(collection), *syntax.program(collection).cells)
        return [node for each in dict.fromkeys(documents) for node in each.nodes if isinstance(node, ast.ClassDef)]
    made = (names.class_of(node) for node in ast.walk(listed) if isinstance(node, ast.Call | ast.Name))
    return list(dict.fromkeys(filter(None, made)))


def _method(cls: ast.ClassDef, name: str) -> Iterator[Callee]:
    for member in names.members(cls, name)[:1]:
        if isinstance(member, ast.FunctionDef) and (own := transformations.callee(member)):
            yield Callee(member, own.transformations, (), bound=True)


def _arguments_for(parameter: ast.arg) -> Iterator[ast.expr]:
    function = syntax.function(parameter)
    if not isinstance(function, ast.FunctionDef):
        return
    cls = syntax.owner(function)
    word = cls.name if cls and function.name == "__init__" else function.name
    positional = syntax.positional_parameters(function)[cls is not None :]
    index = positional.index(parameter.arg) if parameter.arg in positional else None
    for call in syntax.program(function).nodes(ast.Call, containing=word):
        is_partial = transformations.is_partial(call)
        called = call.args[0] if is_partial else call.func
        if syntax.identifier(called) == word or ((reached := _plain_callee(called)) and reached.function is function):
            position = None if index is None else index + is_partial
            if argument := syntax.argument(call, position, parameter.arg):
                yield argument


@per_step
def _plain_callee(expression: ast.AST) -> Callee | None:
    return transformations.callee(expression)
