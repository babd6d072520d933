"""A loop's initial and returned carry, prepared for comparison."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from jaxdoctor import transforms
from jaxdoctor.evidence.control_flow import CarryMismatch
from jaxdoctor.evidence.core import Evidence
from jaxdoctor.evidence.trees import Difference, Path, Tree
from jaxdoctor.families.carry_mismatch.rules import _parameter_order
from jaxdoctor.source import adapters, dataflow, names, origins, routes, syntax, transformations, wrappers
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import innermost
from jaxdoctor.toolkit.mismatch import messages, sides
from jaxdoctor.toolkit.mismatch.sides import Side

_START_POSITIONS = {kind: row.initial_carry[0] for kind, row in transforms.TABLE.items() if row.initial_carry}
_OTHER_SLOTS = ((1, "upper"), (3, "length"), (4, "reverse"))
_START_KEYWORDS = ("init", "init_val", "loop_vars", "initial_carry")


@dataclass(frozen=True)
class CarryLoop:
    fact: CarryMismatch
    call: ast.AST
    start: Side
    body: Side
    inputs: Sequence[str]  # the body's names for its arguments
    returned: ast.expr | None  # all that the body returns: for a scan, the carry and the output
    differences: Sequence[Difference]  # most serious first

    @property
    def name(self) -> str:
        return messages.construct(self.call, self.fact.call)

    @property
    def carry(self) -> str:
        return next(filter(None, self.body.parameters), "carry") if len(self.body.parameters) == 1 else "carry"

    @property
    def is_unpaired(self) -> bool:
        """A scan's body does not return its carry and then one output."""
        whole, start = self.fact.returned, self.start.tree
        if whole is None:
            return False
        if whole.kind not in ("tuple", "list") or len(whole.children) != 2 or whole.matches(start):
            return True
        if not whole.children[1].matches(start) or start.kind == "None":
            return False
        # An output often has the carry's type, so that alone does not show that the two are swapped.
        members = getattr(self.returned, "elts", [])
        if len(members) != 2 or (ast.unparse(members[1]) == self.carry and self.body.receives(self.carry, members[1])):
            return False
        if start.type is None:
            return whole.children[0].type is not None
        sources = [dataflow.parameters_behind(member) for member in members]
        first, second = (any(parameter.arg == self.carry for parameter in behind) for behind in sources)
        is_reduced = bool(start.type.shape) and whole.children[0].type is not None and not whole.children[0].type.shape
        return second and bool(sources[0]) and (not first or is_reduced)

    def argument(self, keyword: str) -> ast.expr | None:
        """An argument of the loop, where the user calls JAX's or Keras's loop directly."""
        if not isinstance(self.call, ast.Call) or self.fact.call.library not in ("jax", "keras"):
            return None
        row = transforms.TABLE[self.fact.call.construct]
        position = {name: index for index, name in (*row.functions, *row.operands, *_OTHER_SLOTS)}.get(keyword)
        return syntax.argument(self.call, position, keyword) if wrappers.transformation(self.call) else None


def mismatches(evidence: Evidence, program: Program) -> Iterator[CarryLoop]:
    explained = [body.call for body in _parameter_order.swapped(evidence, program)]
    for fact in evidence.of(CarryMismatch):
        if (call := innermost(program, fact.call.stack)) is None or call in explained:
            continue
        function, inputs = sides.behind_adapters(program.function(fact.result.function))
        returned = sides.returned(program, fact.result, function)
        peers: list[Side] = []
        start = Side("start", fact.start, call, fact.call, _start(call, fact), peers=peers)
        carried, parameters, result = _carried(returned, fact), _parameters(inputs, call, fact), fact.result
        body = Side("body", result.tree, call, fact.call, carried, function, peers, parameters)
        body = replace(body, operations=result.operations, crossings=result.crossings)
        peers += [start, body]
        if fact.steps and isinstance(call, ast.Call):
            peers.append(Side("sequence", fact.steps, call, fact.call, syntax.argument(call, 2, "xs")))
        yield CarryLoop(fact, call, start, body, inputs, returned, sides.compare((start, body)))


def outermost_start(start: Side, path: Path) -> tuple[Side, Path]:
    """Where a loop starts from the carry of a loop around it, that one's start has to change."""
    trail = start.trail(path)
    given = names.resolve(trail.origin) if trail else None
    if trail is None or not isinstance(given, ast.arg) or (function := syntax.function(given)) is None:
        return start, path
    body, passed = adapters.adapter(function)
    for applied in transformations.applied_to(body, *_START_POSITIONS):
        call, tree = applied.node, start.tree.at(path[: len(path) - len(trail.rest)])
        if isinstance(call, ast.Call) and call is not start.call and tree:
            outer = routes.route(call).passed.get(passed.get(given.arg, ""))
            if outer and outer is (_start_keyword(call) or syntax.argument(call, _START_POSITIONS[applied.kind])):
                return outermost_start(replace(start, tree=tree, call=call, expression=outer), trail.rest)
    return start, path


def _start(call: ast.AST, fact: CarryMismatch) -> ast.expr | None:
    if not isinstance(call, ast.Call):
        return None
    if given := _start_keyword(call):
        return given
    if fact.call.construct == "scan" and fact.call.library in ("linen", "nnx"):
        return syntax.argument(call, _carry_position(call.func, fact))
    applied = wrappers.transformation(call)
    position = _START_POSITIONS[fact.call.construct] + (fact.call.library == "linen")  # linen also takes the module
    return syntax.argument(call, position) if applied and applied.kind == fact.call.construct else None


def _start_keyword(call: ast.Call) -> ast.expr | None:
    return next((keyword.value for keyword in call.keywords if keyword.arg in _START_KEYWORDS), None)


def _carry_position(scanned: ast.AST, fact: CarryMismatch) -> int | None:
    """Flax's `scan` makes a function or a class, and the carry is given when that is called."""
    applied = next((layer for layer in transformations.layers(scanned) if layer.kind == "scan"), None)
    if applied is None:
        return None
    if fact.call.library == "nnx":
        axes = getattr(applied.option("in_axes"), "elts", ())
        return next((index for index, axis in enumerate(axes) if ast.unparse(axis).endswith("Carry")), 0)
    target = names.resolve(applied.targets[0])
    return int(isinstance(target, syntax.Function) and syntax.owner(target) is None)  # after the module


def _carried(returned: ast.expr | None, fact: CarryMismatch) -> ast.expr | None:
    if returned is None or fact.call.construct != "scan":
        return returned
    found = origins.trail(returned, Tree("tuple", children={0: fact.result.tree, 1: Tree("")}), (0,))
    return found.use if not found.rest else None


def _parameters(required: list[str], call: ast.AST, fact: CarryMismatch) -> dict[str, Tree]:
    if fact.call.library == "keras" and fact.call.construct == "while_loop" and fact.start.kind == "tuple":
        return dict(zip(required, fact.start.children.values(), strict=False))  # each member is an argument
    if fact.call.library == "nnx" and (position := _carry_position(messages.callee(call), fact)) is not None:
        return dict.fromkeys(required[position : position + 1], fact.start)
    return dict.fromkeys(required[-2:-1] if fact.call.construct == "scan" else required[-1:], fact.start)
