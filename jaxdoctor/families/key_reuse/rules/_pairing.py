"""Finds the uses of one key that are meant to get the same random numbers.

Either one random choice is applied to separate data, as when inputs and labels are shuffled alike, or the same noise is
drawn again for results that are set against each other.
"""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator, Sequence
from itertools import combinations

from jaxdoctor.families.key_reuse.rules import _intent, _redrawing
from jaxdoctor.families.key_reuse.rules._call_chain import UseChain, first_difference
from jaxdoctor.source import dataflow, names, routes, stores, syntax
from jaxdoctor.source.prng import random_function

# Where each sampler that can make a choice takes its shape.
_SHAPE_POSITIONS = {"randint": 1, "uniform": 1, "bernoulli": 2, "choice": 2, "categorical": 3}
_POPULATIONS = {"permutation": "x", "choice": "a"}
_MOST_SETTINGS = 4  # real numbers that describe one change, such as an angle and a shift; more are noise
_MOST_HELPERS = 4


def groups(used: Sequence[UseChain]) -> list[int]:
    """A number for each use. Those that share their random numbers on purpose get the same one."""
    group = list(range(len(used)))
    for first, second in combinations(range(len(used)), 2):
        calls = _calls_with_same_draw(used[first], used[second])
        if calls and _are_paired(*calls):
            group[second] = group[first]
        elif calls and _redrawing.is_meant(*calls, used[first].chain[-1].call, used[second].chain[-1].call):
            for index, other in enumerate(used):  # the step along a perturbation draws it a third time
                if index == first or _calls_with_same_draw(used[first], other):
                    group[index] = group[first]
    return group


def subjects(call: ast.Call, helpers: int = _MOST_HELPERS) -> list[ast.expr]:
    """The data that a call reorders, picks from or changes by a random choice. Empty if it draws only noise."""
    if sampler := random_function(call):
        population = syntax.argument(call, 1, _POPULATIONS[sampler]) if sampler in _POPULATIONS else None
        applied = list(_applied_to(call, set()))
        if sampler != "permutation" and not _makes_choice(call, sampler):  # a mask may still select rows
            applied = [data for data in applied if isinstance(syntax.parent(data), ast.Subscript)]
        return [data for data in (population, *applied) if data and not _is_length(data)]
    route = routes.route(call)
    if route.function is None or not helpers:
        return []
    inner_calls = (node for node in ast.walk(route.function) if isinstance(node, ast.Call))
    inside = (node for inner in inner_calls for subject in subjects(inner, helpers - 1) for node in ast.walk(subject))
    read = (node for node in inside if isinstance(node, ast.Name))
    parameters = {parameter.arg for name in read for parameter in dataflow.parameters_behind(name)}
    return [argument for name, argument in route.passed.items() if name in parameters and not _is_length(argument)]


def _calls_with_same_draw(first: UseChain, second: UseChain) -> tuple[ast.Call, ast.Call] | None:
    level = first_difference(first, second)
    if level is None or (first.use.action, first.use.sampling) != (second.use.action, second.use.sampling):
        return None
    one, other = (_taker(used.chain[level].call) for used in (first, second))
    return (one, other) if first.use.sampling or _intent.is_one_function(one, other) else None


def _taker(call: ast.Call) -> ast.Call:
    """For a split, the call that is handed its parts."""
    above = syntax.parent(call)
    return above if random_function(call) == "split" and isinstance(above, ast.Call) else call


def _are_paired(one: ast.Call, other: ast.Call) -> bool:
    first, second = ({ast.unparse(subject): subject for subject in subjects(call)} for call in (one, other))
    own = [second[text] for text in second.keys() - first.keys()]
    return bool(own and first.keys() - second.keys()) and not any(
        _intent.is_computed_from(subject, one) for subject in own
    )


def _makes_choice(draw: ast.Call, sampler: str) -> bool:
    """It decides something about an array, and is not a number for each of its elements."""
    if sampler not in _SHAPE_POSITIONS:
        return False
    given = syntax.argument(draw, _SHAPE_POSITIONS[sampler], "shape")
    shape = names.resolve(given) if given else ast.Tuple([])
    if getattr(shape, "attr", "") == "shape" or dataflow.called(shape) == "shape":
        return False
    above = syntax.parent(draw)
    if sampler != "uniform" or isinstance(above, ast.Compare) or dataflow.called(above) == "argsort":
        return True
    sizes = [getattr(size, "value", None) for size in getattr(shape, "elts", [shape])]
    return math.prod(size if isinstance(size, int) else math.inf for size in sizes) <= _MOST_SETTINGS


def _applied_to(choice: ast.AST, seen: set[ast.AST]) -> Iterator[ast.expr]:
    """Follows a value through arithmetic and variables, to what it indexes or is passed along with."""
    if choice in seen:
        return
    seen.add(choice)
    match above := syntax.parent(choice):
        case ast.Subscript(value=indexed) if indexed is not choice:
            yield indexed
        case ast.IfExp(test, body, orelse) if test is choice:
            yield from (body, orelse)
        case ast.If(body=body):
            yield from filter(None, (getattr(statement, "value", None) for statement in body))
        case ast.Call() if beside := _arguments_beside(choice, above):
            yield from beside
        case ast.Assign(targets=targets):
            bound = (node for target in targets for node in ast.walk(target) if syntax.is_store(node))
            for read in (read for name in bound for read in names.reads_of(name)):
                yield from _applied_to(read, seen) if syntax.scope(above) in syntax.ancestors(read) else ()
        case ast.expr() | ast.keyword():
            yield from _applied_to(above, seen)


def _arguments_beside(choice: ast.AST, call: ast.Call) -> list[ast.expr]:
    if choice is call.func or dataflow.called(call) in stores.ADDERS:  # its own `astype`, or a list's `append`
        return []
    owner = [call.func.value] if isinstance(call.func, ast.Attribute) and not names.qualified(call.func) else []
    others = (argument for argument in (*owner, *call.args) if argument is not choice)
    return [argument for argument in others if not _is_length(argument) and not names.qualified(argument)]


def _is_length(node: ast.expr) -> bool:
    """A constant, or a size that is read off an array."""
    value = names.resolve(node)
    return not isinstance(value, ast.arg | syntax.Function) and not any(
        isinstance(n, ast.Name) for n in dataflow.value_nodes(value)
    )
