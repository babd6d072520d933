"""Turns an `if` on a traced value into assignments that select with `jnp.where`."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from jaxdoctor.families.concretization.rules._if_else import IfElse
from jaxdoctor.families.concretization.rules._logic import ArrayLogic
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import dataflow, names, syntax

_RETURN = "return"  # stands as the target of a returned value


@dataclass(frozen=True)
class Assignment:
    """`a, b = x, y`; or `a, b = pair`, with one value; or a `return`."""

    targets: tuple[str, ...]
    values: tuple[str, ...]

    def __str__(self) -> str:
        left = _RETURN if self.targets == (_RETURN,) else f"{', '.join(self.targets)} ="
        return f"{left} {', '.join(self.values)}"

    @property
    def reads(self) -> set[str]:
        return dataflow.read(*(ast.parse(f"({value})") for value in self.values))


def with_where(if_else: IfElse, logic: ArrayLogic) -> list[str]:
    return [str(selection) for selection in selections(if_else, logic)]


def selections(if_else: IfElse, logic: ArrayLogic) -> list[Assignment]:
    return _Selection(if_else.statement, logic).merged(if_else, if_else.read_after)


def assignment(statement: ast.stmt, logic: ArrayLogic) -> Assignment:
    match statement:
        case ast.Return(value=ast.expr() as value):
            return Assignment((_RETURN,), tuple(map(logic.text, _members(value))))
        case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target=target, value=ast.expr() as value):
            targets = tuple(map(syntax.text, _members(target)))
            return Assignment(targets, tuple(map(logic.text, _members(value) if targets[1:] else [value])))
        case ast.AugAssign(target=target, op=sign, value=value):
            name = syntax.text(target)
            return Assignment((name,), (f"{name} {syntax.symbol(sign)} {logic.operand(value)}",))
    raise Decline("the statement gives no value to select")


def either(test: str, first: Assignment, second: Assignment, logic: ArrayLogic) -> Assignment:
    if len(first.values) != len(second.values) or len(first.values) < len(first.targets):
        raise Decline("the values cannot be paired")
    pairs = list(zip(first.values, second.values, strict=True))
    if any(a != b and "None" in (a, b) for a, b in pairs):
        raise Decline("an array cannot stand for None")
    return Assignment(first.targets, tuple(a if a == b else logic.where(test, a, b) for a, b in pairs))


class _Selection:
    """Runs both arms. A store that others could see keeps its old value where its arm is not taken."""

    def __init__(self, at: ast.stmt, logic: ArrayLogic) -> None:
        self._at, self._logic = at, logic
        self._tests = 0

    def merged(self, if_else: IfElse, live: set[str]) -> list[Assignment]:
        name = self._fresh("taken")
        visible = live | dataflow.read(*if_else.arms[1])
        first, second = self._stores(if_else.arms[0], visible), self._stores(if_else.arms[1], live)
        if len({arm[-1].targets == (_RETURN,) if arm else False for arm in (first, second)}) > 1:
            raise Decline("only one arm returns")
        test, merged = self._logic.text(if_else.statement.test), []
        if len({store.targets for store in (*first, *second)}) > 1 or first[1:] or second[1:]:
            written = {target for store in (*first, *second) for target in store.targets}
            if not test.isidentifier() or test in written:
                merged.append(Assignment((name,), (test,)))
                test = name
        defined: set[str] = set()
        while first or second:
            if first and second and first[0].targets == second[0].targets:
                merged.append(either(test, first.pop(0), second.pop(0), self._logic))
            else:
                waits = not first or (second and first[0].targets in [store.targets for store in second])
                arm, other = (second, first) if waits else (first, second)
                own = arm.pop(0)
                seen = live.union(*(store.reads for store in other))
                if any(self._must_keep(target, seen, defined) for target in own.targets):
                    old = Assignment(own.targets, own.targets)
                    own = either(test, old, own, self._logic) if waits else either(test, own, old, self._logic)
                merged.append(own)
            defined.update(merged[-1].targets)
        return merged

    def _stores(self, arm: Sequence[ast.stmt], live: set[str]) -> list[Assignment]:
        found: list[Assignment] = []
        for index, statement in enumerate(arm):
            if isinstance(statement, ast.If):
                if_else = IfElse.at(statement, arm[index + 1 :])
                if not self._logic.is_traced(statement.test):
                    raise Decline("an arm makes a choice in Python")
                if if_else.last is not statement:
                    return found + self.merged(if_else, live)
                found += self.merged(if_else, live | dataflow.read(*arm[index + 1 :]))
            elif not isinstance(statement, ast.Pass | ast.Continue):
                found.append(assignment(statement, self._logic))
        return found

    def _must_keep(self, target: str, seen: set[str], defined: set[str]) -> bool:
        if not target.isidentifier():
            return True
        return target in seen and (target in defined or dataflow.is_bound_before(target, self._at))

    def _fresh(self, wanted: str) -> str:
        self._tests += 1
        return names.fresh(wanted if self._tests == 1 else f"{wanted}{self._tests}", self._at)


def _members(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple) and node.elts[1:] else [node]
