"""Follows the arguments of a call through partials, bound methods and transformations to the function's parameters."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field

from jaxdoctor.source import callees, names, syntax, transformations
from jaxdoctor.source.callees import CallChain, LinenEntry, Partial, Receiver, Wrapper
from jaxdoctor.source.wrappers import Transformation, transformation
from jaxdoctor.transforms import Transform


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
        crossed = (node for crossing in self.crossings for node in (*crossing.positional, *crossing.keywords.values()))
        return list(dict.fromkeys([*self.positional, *self.keywords.values(), *crossed]))

    @property
    def passed(self) -> dict[str, ast.expr]:
        """The arguments by parameter."""
        parameters = syntax.positional_parameters(self.function) if self.function else []
        return {**dict(zip(parameters, self.positional, strict=False)), **self.keywords}


def route(call: ast.Call, known: syntax.Function | None = None) -> Route:
    """How a call's arguments reach its function. `known` is the one seen at run time, if the text is unclear."""
    applied = transformation(call)
    if applied and (applied.row.operands or applied.row.first_vararg) and applied.qualified.startswith("jax."):
        chains = [callees.chain(target) for target in applied.targets]
        chain = next((chain for chain in chains if known and chain.function is known), chains[-1])
        return _along(Route(call, _operands(call, applied.row), {}), (applied, *chain.steps), chain)
    chain = callees.chain(call.func)
    if known is not None and chain.function is not known:
        chain = _chain_to(known, call.func)
    return _along(Route(call, _positional(call.args), _keywords(call)), chain.steps, chain)


def through(applied: Transformation) -> list[Route]:
    """Every call in the program that crosses a transformation."""
    routes = map(route, transformations.calls_about(applied.node))
    return [found for found in routes if any(crossing.applied.node is applied.node for crossing in found.crossings)]


def passed_for(parameter: ast.arg) -> list[ast.expr]:
    """What the calls in the program pass for a parameter."""
    function = syntax.function(parameter)
    passed = (route(call).passed for call in (transformations.calls_to(function) if function else ()))
    return [arguments[parameter.arg] for arguments in passed if parameter.arg in arguments]


def _chain_to(known: syntax.Function, called: ast.expr) -> CallChain:
    """The one chain that may lead there, or else the function's only wrapper, or else the function itself."""
    possible = [chain for chain in callees.possible_chains(called) if chain.function is known]
    if len(possible) == 1:
        return possible[0]
    wrappers = [applied.node for applied in transformations.applied_to(known) if not applied.is_decorator]
    if len(wrappers) == 1:
        return callees.chain(wrappers[0])
    chain = callees.chain(known)
    is_on_instance = isinstance(called, ast.Attribute) and not isinstance(names.resolve(called.value), ast.ClassDef)
    if isinstance(called, ast.Attribute) and is_on_instance and callees.takes_self(known):
        return CallChain((Receiver(called.value), *chain.steps), known)
    return chain


def _along(found: Route, steps: Iterable[Wrapper], chain: CallChain) -> Route:
    """Applies each wrapper's effect to the arguments."""
    for step in steps:
        match step:
            case Transformation():
                found.crossings.append(Crossing(step, tuple(found.positional), dict(found.keywords)))
            case Partial(call):
                found.partials.append(call)
                found.positional[:0] = _positional(call.args[1:])
                found.keywords = {**_keywords(call), **found.keywords}
            case Receiver(instance):
                found.receiver = instance
                found.positional.insert(0, instance)
            case LinenEntry():
                found.through_linen = True
                del found.positional[:1]
    if isinstance(chain.end, ast.ClassDef) and found.receiver is None:  # making an instance runs no transformation
        found.crossings.clear()
    found.function = chain.function
    return found


def _operands(call: ast.Call, row: Transform) -> list[ast.expr]:
    """What a transformation that calls its function passes to it."""
    named = [syntax.argument(call, *slot) for slot in (*row.operands, (None, "operand"))]
    return [*filter(None, named), *(_positional(call.args[row.first_vararg :]) if row.first_vararg else ())]


def _positional(arguments: list[ast.expr]) -> list[ast.expr]:
    """The positional arguments, up to the first `*args` whose members are not written out."""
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
    for named in call.keywords:
        match None if named.arg else names.resolve(named.value):
            case ast.Dict(keys=keys, values=values):
                found |= {str(k.value): v for k, v in zip(keys, values, strict=True) if isinstance(k, ast.Constant)}
            case ast.Call(func=ast.Name(id="dict")) as made:
                found |= _keywords(made)
            case _ if named.arg:
                found[named.arg] = named.value
    return found
