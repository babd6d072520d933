"""Tells which parameter of a failed loop's body was written to be the carry."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from jaxdoctor.evidence.control_flow import FailedLoop
from jaxdoctor.evidence.core import Evidence
from jaxdoctor.evidence.trees import Tree
from jaxdoctor.source import callees, dataflow, names, parts, routes, shapes, syntax, wrappers
from jaxdoctor.source.program import Program, program_of
from jaxdoctor.toolkit.fault import innermost
from jaxdoctor.toolkit.mismatch import sides

_CARRIED = re.compile(r"(.*_)?(carry|state|hidden|acc|accum|total|val|h)|(.*_)?(prev|previous|last)(_.*)?")
_STEPPED = re.compile(r"_|[ijt]|idx|index|step|item|elem(ent)?|inp(uts?)?|batch|.*_t")
_AFFIXES = re.compile(r"^(init(ial)?|start|new|next|all)_|(_?0|_init|_new|_next|s)$")
_LEAST_SIGNS = 2  # a correct body may show any one of them


@dataclass(frozen=True)
class Body:
    fact: FailedLoop
    call: ast.Call
    given: ast.expr  # the body, as the call spells it
    function: syntax.Function
    gets_carry: ast.arg
    gets_item: ast.arg

    @property
    def result(self) -> ast.expr | None:
        """The carry that it returns."""
        whole = syntax.only_result(self.function)
        return parts.displayed(whole, 0) if whole and self.fact.construct == "scan" else whole

    @property
    def is_private(self) -> bool:
        """Nothing but this loop uses the function."""
        if isinstance(self.function, ast.Lambda):
            return self.function is self.given
        named = program_of(self.call).nodes(ast.expr, containing=self.function.name)
        mentions = [each for each in named if syntax.identifier(each) == self.function.name]
        return sum(names.follow(each) in (self.function, None) for each in mentions) == 1


def swapped(evidence: Evidence, program: Program) -> Iterator[Body]:
    for fact in evidence.of(FailedLoop):
        body = _body(fact, program)
        if body is None or fact.start.matches(fact.item) or not _is_involved(body, program):
            continue
        signs = [sign(body, body.gets_item) - sign(body, body.gets_carry) for sign in (_named, _opened, _fed_back)]
        is_like_item = fact.returned is not None and fact.returned.matches(fact.item) and not _carries_item_on(body)
        # The last two alone also fit `x = previous + x` from a start that is too small.
        is_shown = any(signs[:2]) and sum(signs) + is_like_item >= _LEAST_SIGNS
        if is_shown and min(signs) >= 0 and not _needs_no_carry(body) and not _is_symmetric(body):
            yield body


def _body(fact: FailedLoop, program: Program) -> Body | None:
    call = innermost(program, fact.stack)
    applied = wrappers.transformation(call) if call else None
    if not isinstance(call, ast.Call) or applied is None or not isinstance(given := applied.targets[0], ast.expr):
        return None
    reached = callees.callee(given)
    if reached is None or len(reached.unfilled) < 2:
        return None
    function, required = sides.at_work(reached.function)
    passed = reached.unfilled[:2] if function is reached.function else required[-2:]
    found = [each for name in passed for each in syntax.parameters(function) if each.arg == name] if function else []
    if function is None or len(found) != 2:
        return None
    return Body(fact, call, given, function, *(found if fact.construct == "scan" else found[::-1]))


def _is_involved(body: Body, program: Program) -> bool:
    """An error inside the body must come from a value that one of the two went into."""
    raised_at = (program.node(site) for site in body.fact.inside if program.function(site) is body.function)
    if (node := next(raised_at, None)) is None:
        return body.fact.returned is not None
    statement = syntax.statement(node)
    used = statement.value if isinstance(statement, ast.Assign) and node in statement.targets else node
    return bool({body.gets_carry, body.gets_item} & set(dataflow.parameters_behind(used)))


def _needs_no_carry(body: Body) -> bool:
    """It maps over the elements, as `lambda _, x: ...` does, so its result always comes from the element."""
    if body.fact.start.kind == "None":
        return True
    if _uses(body.gets_carry) or body.fact.item.kind == "None" or _opened(body, body.gets_item):
        return False
    return not (
        _CARRIED.fullmatch(body.gets_item.arg) if body.fact.construct == "scan" else _named(body, body.gets_item)
    )


def _is_symmetric(body: Body) -> bool:
    """The two only meet element by element, so the carry would have the same type in either order."""
    behind = dataflow.backward_slice(body.result) if body.result and body.fact.returned else []
    calls = (dataflow.called(node) for node in behind if isinstance(node, ast.Call))
    is_indexed = any(isinstance(node, ast.Subscript | ast.Tuple | ast.Dict) for node in behind)
    is_product = any(isinstance(getattr(node, "op", None), ast.MatMult) for node in behind)
    is_elementwise = not (is_indexed or is_product) and all(name in shapes.ELEMENTWISE for name in calls)
    return is_elementwise and body.gets_carry in behind and body.gets_item in behind


def _carries_item_on(body: Body) -> bool:
    """Unchanged, as a body does that compares each element with the one before."""
    return isinstance(body.result, ast.Name) and names.definition(body.result) is body.gets_item


def _named(body: Body, parameter: ast.arg) -> bool:
    """Its name is a carry's or that of the start, or the other's is an element's or that of the sequence."""
    other = body.gets_item if parameter is body.gets_carry else body.gets_carry
    stems = [_stem(syntax.last_key(each)) for each in routes.route(body.call).crossings[0].positional]
    start, steps = ([*stems, "", ""][:2]) if body.fact.construct == "scan" else ("".join(stems[-1:]), "")
    is_carry = _CARRIED.fullmatch(parameter.arg) or _stem(parameter.arg) == start
    return bool(is_carry or _STEPPED.fullmatch(other.arg) or _stem(other.arg) == steps)


def _fed_back(body: Body, parameter: ast.arg) -> bool:
    """The carry that is returned is its next value: it has the parameter's name, or the names of its members."""
    if (result := body.result) is None or _carries_item_on(body):
        return False
    if isinstance(result, ast.Name) and _stem(result.id) in map(_stem, (body.gets_carry.arg, body.gets_item.arg)):
        return _stem(result.id) == _stem(parameter.arg)
    members = getattr(names.resolve(result), "elts", ())
    if members and any(len(each.elts) == len(members) for each in _unpackings(parameter)):
        return True
    return {body.gets_carry, body.gets_item} & set(dataflow.parameters_behind(result)) == {parameter}


def _opened(body: Body, parameter: ast.arg) -> bool:
    """The body takes it apart in a way that fits the start, and not the element."""

    def fits(tree: Tree) -> bool:
        length = tree.type.shape[:1] if tree.type else (len(tree.children),)
        keys = (syntax.last_key(syntax.parent(use)) for use in _uses(parameter))
        return any(length == (len(each.elts),) for each in _unpackings(parameter)) or any(
            k in tree.children for k in keys
        )

    return fits(body.fact.start) and not fits(body.fact.item)


def _uses(parameter: ast.arg) -> list[ast.Name]:
    function = syntax.function(parameter)
    named = (each for each in (syntax.walk_scope(function) if function else ()) if isinstance(each, ast.Name))
    return [each for each in named if isinstance(each.ctx, ast.Load) and names.definition(each) is parameter]


def _unpackings(parameter: ast.arg) -> Iterator[ast.Tuple]:
    for use in _uses(parameter):
        match syntax.parent(use):
            case ast.Assign(targets=[ast.Tuple() as target]):
                yield target


def _stem(name: str) -> str:
    """The "h" of `h0`, `init_h`, `h_next` and `hs`."""
    return _AFFIXES.sub("", name) or name
