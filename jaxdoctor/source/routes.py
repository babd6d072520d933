"""Follows the arguments of a call through partials, bound methods and transformations to the function's parameters."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from jaxdoctor.source import classes, names, syntax, transformations
from jaxdoctor.source.transformations import Transformation

# For transformations that call their function themselves: the arguments that it gets, or the index of the first.
_OPERANDS: dict[str, int | tuple[tuple[int, str], ...]] = {
    "scan": ((1, "init"), (2, "xs")),
    "map": ((1, "xs"),),
    "while_loop": ((2, "init_val"),),
    "fori_loop": ((0, "lower"), (3, "init_val")),
    "cond": 3,
    "switch": 2,
    "eval_shape": 1,
    "vjp": 1,
    "linearize": 1,
}
_MOST_STEPS = 24


@dataclass(frozen=True)
class Crossing:
    """The arguments as one transformation sees them. An instance's expression stands for its `self`."""

    applied: Transformation
    positional: tuple[ast.expr, ...]
    keywords: dict[str, ast.expr]


@dataclass
class Route:
    call: ast.Call
    positional: list[ast.expr]  # as the function gets them
    keywords: dict[str, ast.expr]
    function: syntax.Function | None = None
    crossings: list[Crossing] = field(default_factory=list)  # outermost first
    partials: list[ast.Call] = field(default_factory=list)
    receiver: ast.expr | None = None
    through_linen: bool = False  # by way of `apply` or `init`, which hide the function's signature

    @property
    def arguments(self) -> list[ast.expr]:
        crossed = (node for each in self.crossings for node in (*each.positional, *each.keywords.values()))
        return list(dict.fromkeys([*self.positional, *self.keywords.values(), *crossed]))

    @property
    def passed(self) -> dict[str, ast.expr]:
        """The arguments by parameter."""
        parameters = syntax.positional_parameters(self.function) if self.function else []
        return {**dict(zip(parameters, self.positional, strict=False)), **self.keywords}


def route(call: ast.Call, known: syntax.Function | None = None) -> Route:
    """`known` is the function that the call was seen to reach, for where the text does not tell."""
    applied = transformations.transformation(call)
    if applied and applied.kind in _OPERANDS and applied.qualified.startswith("jax."):
        found = Route(call, _operands(call, _OPERANDS[applied.kind]), {})
        _cross(found, applied)
        reaches = (each for each in applied.targets if (to := transformations.callee(each)) and to.function is known)
        return _follow(found, next(reaches, applied.targets[-1]))
    found = _follow(Route(call, _positional(call.args), _keywords(call)), call.func)
    if known is None or found.function is known:
        return found
    wrappers = [each.node for each in transformations.applied_to(known) if not each.is_decorator]
    start = wrappers[0] if len(wrappers) == 1 else known
    return _follow(Route(call, _positional(call.args), _keywords(call)), start)


def through(applied: Transformation) -> list[Route]:
    """Every call in the program that crosses a transformation."""
    found = map(route, syntax.program(applied.node).nodes(ast.Call))
    return [each for each in found if any(crossing.applied.node is applied.node for crossing in each.crossings)]


def passed_for(parameter: ast.arg) -> list[ast.expr]:
    """What the calls in the program pass for a parameter."""
    function = syntax.function(parameter)
    passed = (route(call).passed for call in (transformations.calls_to(function) if function else ()))
    return [each[parameter.arg] for each in passed if parameter.arg in each]


def _follow(found: Route, start: ast.AST) -> Route:
    node: ast.AST | None = start
    for _ in range(_MOST_STEPS):
        if node is None:
            break
        if isinstance(node, syntax.Function | ast.ClassDef):
            for decorator in filter(None, map(transformations.transformation, getattr(node, "decorator_list", ()))):
                _cross(found, decorator)
        if isinstance(node, syntax.Function):
            found.function = node
            break
        node = _step(found, node)
    return found


def _step(found: Route, node: ast.AST) -> ast.AST | None:
    if (applied := transformations.transformation(node)) and len(applied.targets) == 1:
        _cross(found, applied)
        return applied.targets[0]
    match node:
        case ast.Call(args=[inner, *bound]) if transformations.is_partial(node):
            found.partials.append(node)
            found.positional[:0] = _positional(bound)
            found.keywords = {**_keywords(node), **found.keywords}
            return inner
        case ast.Call(func=maker) if _is_class(maker):
            _bind(found, node)
            return maker
        case ast.Call(func=maker):
            return syntax.only_result(names.resolve(maker))
        case ast.ClassDef() if found.receiver is None:  # making an instance runs no transformation
            found.crossings.clear()
            return None
        case ast.ClassDef():
            return classes.call_method(node)
        case ast.Attribute(value=instance, attr=attribute):
            member = names.follow(node)
            made = names.resolve(instance)
            if member is None and attribute in ("apply", "init") and isinstance(made, ast.Call):
                found.through_linen = True
                del found.positional[:1]
                return made
            if member is None and (reached := transformations.callee(node)):
                member = reached.function
            if isinstance(member, ast.FunctionDef) and _takes_self(member) and not isinstance(made, ast.ClassDef):
                _bind(found, instance)
            return member
    return names.follow(node)


def _is_class(expression: ast.AST) -> bool:
    """Flax's transformations take a module class and give one back."""
    made = names.resolve(expression)
    applied = transformations.transformation(made)
    return _is_class(applied.targets[0]) if applied else isinstance(made, ast.ClassDef)


def _takes_self(function: ast.FunctionDef) -> bool:
    return bool(syntax.owner(function)) and all(syntax.text(each) != "staticmethod" for each in function.decorator_list)


def _bind(found: Route, instance: ast.expr) -> None:
    found.receiver = instance
    found.positional.insert(0, instance)


def _cross(found: Route, applied: Transformation) -> None:
    found.crossings.append(Crossing(applied, tuple(found.positional), dict(found.keywords)))


def _operands(call: ast.Call, places: int | tuple[tuple[int, str], ...]) -> list[ast.expr]:
    if isinstance(places, int):
        return [*_positional(call.args[places:]), *(each.value for each in call.keywords if each.arg == "operand")]
    return [node for place in places if (node := syntax.argument(call, *place))]


def _positional(arguments: list[ast.expr]) -> list[ast.expr]:
    """Up to the first `*args` whose members are not written out."""
    found: list[ast.expr] = []
    for node in arguments:
        if not isinstance(node, ast.Starred):
            found.append(node)
        elif isinstance(listed := names.resolve(node.value), ast.Tuple | ast.List):
            found += _positional(listed.elts)
        else:
            break
    return found


def _keywords(call: ast.Call) -> dict[str, ast.expr]:
    found: dict[str, ast.expr] = {}
    for each in call.keywords:
        match None if each.arg else names.resolve(each.value):
            case ast.Dict(keys=keys, values=values):
                found |= {str(k.value): v for k, v in zip(keys, values, strict=True) if isinstance(k, ast.Constant)}
            case ast.Call(func=ast.Name(id="dict")) as made:
                found |= _keywords(made)
            case _ if each.arg:
                found[each.arg] = each.value
    return found
