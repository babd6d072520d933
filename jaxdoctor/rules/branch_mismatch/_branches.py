"""The branches of a refused `cond` or `switch` as sides, and the finding that the family's rules share."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from jaxdoctor.evidence.control_flow import BranchMismatch
from jaxdoctor.evidence.core import Evidence
from jaxdoctor.evidence.trees import Aspect, Difference
from jaxdoctor.rules import remedies, sides
from jaxdoctor.rules.fault import Fault, innermost
from jaxdoctor.rules.remedies import Remedy
from jaxdoctor.rules.sides import Side
from jaxdoctor.source import syntax, transformations
from jaxdoctor.source.program import Program


@dataclass(frozen=True)
class Branches:
    fact: BranchMismatch
    call: ast.AST
    sides: tuple[Side, ...]
    differences: Sequence[Difference]  # gravest first

    @property
    def name(self) -> str:
        return sides.construct(self.call, self.fact.call)


def mismatches(evidence: Evidence, program: Program) -> Iterator[Branches]:
    for fact in evidence.of(BranchMismatch):
        if (call := innermost(program, fact.call.stack)) is not None:
            found = tuple(_side(fact, index, call, program) for index in range(len(fact.results)))
            yield Branches(fact, call, found, sides.compare(found))


def differing_in(evidence: Evidence, program: Program, *aspects: Aspect) -> Iterator[Branches]:
    """Those whose gravest difference is one of these."""
    return (
        each for each in mismatches(evidence, program) if each.differences and each.differences[0].aspect in aspects
    )


def fault(branches: Branches, mend: Callable[[Branches], Sequence[Sequence[Remedy]]], advice: str) -> Fault:
    options, first = mend(branches), branches.differences[0]
    labels = list(sides.labels(branches.sides, first))
    odd = min(range(len(labels)), key=lambda i: (sum(map(first.parts[i].matches, first.parts)), -i))
    has_remedy = options and options[0] and first.aspect != "static"
    at = options[0][0].at if has_remedy else branches.sides[odd].place(first.path)
    return Fault(
        f"the branches of `{branches.name}` differ in {sides.noun(first.aspect)}",
        at,
        label=next((text for place, text in labels if place is at), ""),
        labels=[*labels, *([] if at is branches.call else [(sides.callee(branches.call), "needs one type from all")])],
        table=list(sides.table(branches.sides, branches.differences, "result")),
        notes=["Every branch is traced, whichever one is taken, and the code that follows is compiled for one type."],
        advice=advice,
        explains_error=True,
        patches=remedies.patches(options),
    )


def _side(fact: BranchMismatch, index: int, call: ast.AST, program: Program) -> Side:
    result = fact.results[index]
    function = program.function(result.function)
    applied = transformations.transformation(call)
    # A lambda of one constant has no position, by which to tell it from the others on its line.
    is_unsure = function is None or isinstance(function, ast.Lambda)
    if is_unsure and applied and len(applied.targets) == len(fact.results):
        reached = transformations.callee(applied.targets[index])
        function = reached.function if reached else function
    name = f"branch {index}" if fact.call.construct == "switch" else ("true branch", "false branch")[index]
    required = syntax.required_parameters(function) if function else []
    parameters = dict(reversed(list(zip(reversed(required), reversed(fact.operands), strict=False))))
    expression = sides.returned(program, result, function)
    return Side(name, result.tree, call, fact.call, expression, function, result.operations, parameters)
