"""The one resolver of calls: follows an expression to the function that calling it runs.

`chain` takes the steps that the text makes certain. `possible_chains` goes on where only a run can tell.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from jaxdoctor.source import classes, names, syntax
from jaxdoctor.source.program import program_of, remembered
from jaxdoctor.source.wrappers import Transformation, is_partial, transformation

_MOST_STEPS = 24
_MOST_CALLERS = 3  # how often to go from a parameter out to the arguments that it is given


@dataclass(frozen=True)
class Partial:
    call: ast.Call


@dataclass(frozen=True)
class Receiver:
    """The instance that a method is given as `self`."""

    instance: ast.expr


@dataclass(frozen=True)
class LinenEntry:
    """A module's `apply` or `init`, which takes an argument for itself and may return something else."""


Wrapper = Transformation | Partial | Receiver | LinenEntry


@dataclass(frozen=True)
class Callee:
    """The user's function that a call runs, and what wraps it."""

    function: syntax.Function
    transformations: tuple[Transformation, ...]  # outermost first, its decorators included
    partials: tuple[ast.Call, ...]
    bound: bool  # a method that was looked up on an instance

    @property
    def filled(self) -> int:
        """How many of the function's first parameters the instance and the partials take."""
        return self.bound + sum(len(call.args) - 1 for call in self.partials)

    @property
    def unfilled(self) -> list[str]:
        """The positional parameters that are left for a call."""
        return syntax.positional_parameters(self.function)[self.filled :]


@dataclass(frozen=True)
class CallChain:
    steps: tuple[Wrapper, ...]  # outermost first, decorators included
    end: ast.AST  # one of the user's functions, or else the node from which the text leads no further
    lookup: ast.Attribute | None = None  # the `self.method` that named the function

    @property
    def function(self) -> syntax.Function | None:
        return self.end if isinstance(self.end, syntax.Function) else None

    @property
    def transformations(self) -> tuple[Transformation, ...]:
        """The transformations outside a linen module's `apply` or `init`."""
        outside = self.steps[: self.steps.index(LinenEntry())] if LinenEntry() in self.steps else self.steps
        return tuple(step for step in outside if isinstance(step, Transformation))

    @property
    def callee(self) -> Callee | None:
        """None also behind `apply` and `init`, since their arguments and results are not the function's."""
        if self.function is None or LinenEntry() in self.steps:
            return None
        partials = tuple(step.call for step in self.steps if isinstance(step, Partial))
        return Callee(self.function, self.transformations, partials, _is_bound(self.steps))


@remembered
def chain(expression: ast.AST) -> CallChain:
    """Follows an expression through names, partials, transformations, factories, instances and methods."""
    return _walk(expression, ())


@remembered
def possible_chains(expression: ast.AST) -> list[CallChain]:
    """Like `chain`, but also follows a parameter to its arguments, overrides, and the members of a collection."""
    if is_advanced(expression) and isinstance(expression, ast.expr) and (cls := names.class_of(expression)):
        return list(_into_method((), expression, cls, "__next__"))
    return list(_continued(chain(expression), _MOST_CALLERS))


def callee(expression: ast.AST) -> Callee | None:
    """The user's function behind an expression, where the text leaves no doubt."""
    return chain(expression).callee


def reaches(expression: ast.AST, function: syntax.Function | None) -> bool:
    """Whether calling an expression surely runs a function."""
    return (reached := callee(expression)) is not None and reached.function is function


@remembered
def candidates(expression: ast.AST) -> list[Callee]:
    """The user's functions that an expression may stand for, the certain one first."""
    return [reached for possible in possible_chains(expression) if (reached := possible.callee)]


def takes_self(function: ast.AST | None) -> bool:
    is_method = isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef) and syntax.owner(function) is not None
    return is_method and not syntax.is_decorated(function, "staticmethod")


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


def _walk(node: ast.AST, before: tuple[Wrapper, ...]) -> CallChain:
    steps, lookup = list(before), None
    for _ in range(_MOST_STEPS):
        if isinstance(node, syntax.Function | ast.ClassDef):
            steps += filter(None, map(transformation, getattr(node, "decorator_list", ())))
        if isinstance(node, syntax.Function):
            break
        following, step = _step(node, steps)
        if following is None or isinstance(following, ast.arg):
            break
        steps += [step] if step else []
        lookup = node if isinstance(node, ast.Attribute) and isinstance(step, Receiver) else None
        node = following
    return CallChain(tuple(steps), node, lookup)


def _step(node: ast.AST, steps: list[Wrapper]) -> tuple[ast.AST | None, Wrapper | None]:
    """What a node hands a call on to, and what it does to the call."""
    if (applied := transformation(node)) and len(applied.targets) == 1:
        return applied.targets[0], applied
    match node:
        case ast.Call(args=[inner, *_]) if is_partial(node):
            return inner, Partial(node)
        case ast.Call(func=maker) if _is_class(maker):
            return maker, Receiver(node)
        case ast.Call(func=maker):
            return syntax.only_result(names.resolve(maker)), None
        case ast.ClassDef():  # with no instance, the call makes one
            return classes.call_method(node) if _is_bound(steps) else None, None
        case ast.Attribute(value=instance, attr=attribute):
            member, owner = names.follow(node), names.resolve(instance)
            if member is None and attribute in ("apply", "init") and isinstance(owner, ast.Call):
                return owner, LinenEntry()
            member = member or _only_method(node)
            is_unbound = isinstance(owner, ast.ClassDef) and not syntax.is_decorated(member, "classmethod")
            return member, Receiver(instance) if takes_self(member) and not is_unbound else None
    return names.follow(node), None


def _continued(found: CallChain, callers: int) -> Iterator[CallChain]:
    """A chain itself if it ends at a function, and the chains that go on from where it may lead."""
    steps, end = found.steps, found.end
    if found.function:
        yield found
        yield from _overrides(found)
    elif not isinstance(end, ast.expr) or names.qualified(end):
        return
    elif isinstance(source := names.resolve(end), ast.arg) and (cls := names.class_of(end)):
        yield from _into_method(steps, end, cls, "__call__")
    elif isinstance(source, ast.arg) and callers:
        for argument in _arguments_for(source):
            yield from _continued(_walk(argument, steps), callers - 1)
    elif collection := collection_of(end):
        for cls in _classes_in(collection):
            yield from _into_method(steps, end, cls, "__call__")
    elif isinstance(end, ast.Attribute):
        for cls in _possible_classes(end.value):
            yield from _into_method(steps, end.value, cls, end.attr)


def _overrides(found: CallChain) -> Iterator[CallChain]:
    """In a base class, `self.method` may be that of a subclass."""
    lookup = found.lookup
    if lookup is None or not isinstance(names.resolve(lookup.value), ast.arg):
        return
    base, before = names.class_of(lookup.value), found.steps[: found.steps.index(Receiver(lookup.value))]
    for cls in program_of(lookup).nodes(ast.ClassDef, containing=f"def {lookup.attr}") if base else ():
        if base in list(names.lineage(cls))[1:]:
            chains = _into_method(before, lookup.value, cls, lookup.attr)
            yield from (other for other in chains if other.end is not found.end)


def _into_method(before: tuple[Wrapper, ...], instance: ast.expr, cls: ast.ClassDef, name: str) -> Iterator[CallChain]:
    for member in names.members(cls, name)[:1]:
        if isinstance(member, ast.FunctionDef):
            yield _walk(member, (*before, Receiver(instance)) if takes_self(member) else before)


def _possible_classes(instance: ast.expr) -> list[ast.ClassDef]:
    if collection := collection_of(instance):
        return _classes_in(collection)
    source = names.resolve(instance)
    given = _arguments_for(source) if isinstance(source, ast.arg) else []
    return list(dict.fromkeys(filter(None, map(names.class_of, given))))


def _classes_in(collection: ast.expr) -> list[ast.ClassDef]:
    """The classes of a collection's members. If it is filled later, that may be any of the user's classes."""
    while isinstance(collection, ast.Subscript) and isinstance(collection.slice, ast.Slice):
        collection = collection.value
    listed = names.resolve(collection)
    if isinstance(listed, ast.arg) or (isinstance(listed, ast.List) and not listed.elts):
        cells = (document for document in program_of(collection).documents() if not document.path)
        documents = dict.fromkeys([syntax.document(collection), *cells])
        return [cls for document in documents for cls in syntax.only(ast.ClassDef, document.nodes)]
    made = (names.class_of(node) for node in ast.walk(listed) if isinstance(node, ast.Call | ast.Name))
    return list(dict.fromkeys(filter(None, made)))


@remembered
def _arguments_for(parameter: ast.arg) -> list[ast.expr]:
    function = syntax.function(parameter)
    if not isinstance(function, ast.FunctionDef):
        return []
    cls = syntax.owner(function)
    word = cls.name if cls and function.name == "__init__" else function.name
    positional = syntax.positional_parameters(function)[takes_self(function) :]
    index = positional.index(parameter.arg) if parameter.arg in positional else None
    found = []
    documents = (document for document in program_of(function).documents() if word in document.vocabulary.words)
    for call in (node for document in documents for node in document.nodes if isinstance(node, ast.Call)):
        called = call.args[0] if is_partial(call) else call.func
        if syntax.identifier(called) == word or reaches(called, function):
            found.append(syntax.argument(call, None if index is None else index + is_partial(call), parameter.arg))
    return list(filter(None, found))


def _is_bound(steps: tuple[Wrapper, ...] | list[Wrapper]) -> bool:
    return any(isinstance(step, Receiver) for step in steps)


def _is_class(expression: ast.AST) -> bool:
    """Flax's transformations take a module class, the user's or linen's own, and give one back."""
    is_lifted = False
    for _ in range(_MOST_STEPS):
        made = names.resolve(expression)
        if (applied := transformation(made)) is None:
            return isinstance(made, ast.ClassDef) or (is_lifted and names.qualified(made) is not None)
        expression, is_lifted = applied.targets[0], applied.qualified.startswith("flax.linen.")
    return False


def _only_method(attribute: ast.Attribute) -> ast.AST | None:
    """For an object of unknown class, the one method of that name among the user's classes."""
    if names.qualified(attribute) or names.class_of(attribute.value) or _is_made_by_library(attribute.value):
        return None
    defined = program_of(attribute).nodes(ast.FunctionDef, containing=f"def {attribute.attr}")
    methods = [function for function in defined if function.name == attribute.attr and syntax.owner(function)]
    return methods[0] if len(methods) == 1 else None


def _is_made_by_library(instance: ast.expr) -> bool:
    made = names.resolve(instance)
    return isinstance(made, ast.Dict | ast.List) or bool(names.maker(made))
