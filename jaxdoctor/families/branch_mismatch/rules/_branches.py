"""The branches of a failed `cond` or `switch`, prepared for comparison."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from jaxdoctor import transforms
from jaxdoctor.evidence.control_flow import BranchMismatch
from jaxdoctor.evidence.core import Evidence
from jaxdoctor.evidence.trees import Difference, Tree
from jaxdoctor.source import callees, syntax, wrappers
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import innermost
from jaxdoctor.toolkit.mismatch import messages, sides
from jaxdoctor.toolkit.mismatch.sides import Side


@dataclass(frozen=True)
class Branches:
    fact: BranchMismatch
    call: ast.AST
    sides: tuple[Side, ...]
    differences: Sequence[Difference]  # most serious first

    @property
    def name(self) -> str:
        return messages.construct(self.call, self.fact.call)

    @property
    def selector(self) -> ast.expr | None:
        """The predicate or index, where the user calls the construct directly."""
        if not isinstance(self.call, ast.Call) or wrappers.transformation(self.call) is None:
            return None
        return syntax.argument(self.call, None, "pred") or syntax.argument(self.call, 0, "index")

    @property
    def operands(self) -> list[ast.expr]:
        if not isinstance(self.call, ast.Call):
            return []
        keyword = syntax.keyword(self.call, "operand")
        return [keyword.value] if keyword else self.call.args[transforms.TABLE[self.fact.call.construct].first_vararg :]

    @property
    def given(self) -> list[Tree]:
        """What a branch that changes nothing would return: one operand, or all of them."""
        return [*self.fact.operands, Tree("tuple", children=dict(enumerate(self.fact.operands)))]


def mismatches(evidence: Evidence, program: Program) -> Iterator[Branches]:
    for fact in evidence.of(BranchMismatch):
        if (call := innermost(program, fact.call.stack)) is not None:
            found: list[Side] = []
            found += [_side(fact, index, call, program, found) for index in range(len(fact.results))]
            yield Branches(fact, call, tuple(found), sides.compare(found))


def _side(fact: BranchMismatch, index: int, call: ast.AST, program: Program, peers: Sequence[Side]) -> Side:
    result = fact.results[index]
    function = program.function(result.function)
    applied = wrappers.transformation(call)
    # A lambda of one constant has no position, by which to tell it from the others on its line.
    is_unsure = function is None or isinstance(function, ast.Lambda)
    if is_unsure and applied and len(applied.targets) == len(fact.results):
        reached = callees.callee(applied.targets[index])
        function = reached.function if reached else function
    name = f"branch {index}" if fact.call.construct == "switch" else ("true branch", "false branch")[index]
    function, required = sides.behind_adapters(function)
    pairs = list(zip(reversed(required), reversed(fact.operands), strict=False))
    parameters = {name or f"<unused {place}>": tree for place, (name, tree) in enumerate(reversed(pairs))}
    expression = sides.returned(program, result, function)
    side = Side(name, result.tree, call, fact.call, expression, function, peers, parameters)
    return replace(side, operations=result.operations, crossings=result.crossings)
