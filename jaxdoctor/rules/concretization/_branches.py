"""Turns an `if` on a traced value into `jnp.where` or `lax.cond`."""

from __future__ import annotations

import ast
import io
import textwrap
import tokenize
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from jaxdoctor.report import Edit
from jaxdoctor.rewrite.basic import Decline, indent, replace_span
from jaxdoctor.rules.concretization._truth import ArrayLogic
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


@dataclass(frozen=True)
class Fork:
    """An `if`. Where one arm returns or continues, the rest of the block is part of the other."""

    statement: ast.If
    arms: tuple[list[ast.stmt], list[ast.stmt]]
    last: ast.stmt

    @classmethod
    def at(cls, statement: ast.If, rest: Sequence[ast.stmt] | None = None) -> Fork:
        rest = syntax.following(statement) if rest is None else rest
        arms = statement.body, statement.orelse
        leaves = any(isinstance(each, ast.Return | ast.Continue) for each in _statements(statement))
        if not leaves or not rest:
            return cls(statement, arms, statement)
        first, second = (
            arm if arm and isinstance(arm[-1], ast.Return | ast.Continue) else [*arm, *rest] for arm in arms
        )
        return cls(statement, (first, second), rest[-1])

    def replace(self, lines: Sequence[str]) -> Edit:
        """Comments in the old text stay, above the new."""
        document, start = syntax.document(self.statement), syntax.span(self.statement).start
        span = document.span(start, syntax.span(self.last).end)
        margin = syntax.indentation(self.statement)
        kept = [each for each in _comments(margin + document.text_at(span)) if each not in "\n".join(lines)]
        return replace_span(document, span, indent("\n".join([*kept, *lines]), margin).lstrip())


def with_where(fork: Fork, logic: ArrayLogic) -> list[str]:
    return [str(each) for each in selections(fork, logic)]


def selections(fork: Fork, logic: ArrayLogic) -> list[Assignment]:
    return _Selection(fork.statement, logic).merged(fork, _live_after(fork))


def with_cond(fork: Fork, logic: ArrayLogic) -> list[str]:
    """Each arm becomes a function, which is given the names that either arm assigns."""
    inside = [each for arm in fork.arms for statement in arm for each in _statements(statement)]
    if any(isinstance(each, ast.Break | ast.Continue | ast.Raise | ast.Expr) for each in inside):
        raise Decline("an arm has an effect")
    if any(map(stores_into_object, inside)):
        raise Decline("an arm stores into an object")
    written = dataflow.assigned(*fork.arms[0], *fork.arms[1])
    operands = [name for name in written if dataflow.is_bound_before(name, fork.statement)]
    returns = any(isinstance(each, ast.Return) for each in inside)
    results = ", ".join(name for name in written if name in _live_after(fork))
    if not (returns or results) or (returns and not all(arm and _returns(arm[-1]) for arm in fork.arms)):
        raise Decline("the arms do not both give a value")
    lines, functions = [], []
    for wanted, arm in zip(("if_true", "if_false"), fork.arms, strict=True):
        if not operands and (value := _sole_value(arm, results)):
            functions.append(f"lambda: {logic.text(value)}")
        elif not arm and results == ", ".join(operands):
            functions.append(f"lambda {results}: {results if len(operands) == 1 else f'({results})'}")
        else:
            functions.append(names.fresh(wanted, fork.statement))
            body = [*_block(arm, logic), *([] if returns else [f"return {results}"])]
            lines += [f"def {functions[-1]}({', '.join(operands)}):", indent("\n".join(body), "    "), ""]
    call = f"{logic.spell('lax.cond')}({', '.join([logic.text(fork.statement.test), *functions, *operands])})"
    return [*lines, f"return {call}" if returns else f"{results} = {call}"]


def traced_forks(block: Sequence[ast.stmt], logic: ArrayLogic) -> Iterator[Fork]:
    """The outermost `if`s on traced values in a block, and in the blocks inside it."""
    for index, statement in enumerate(block):
        if isinstance(statement, ast.If) and logic.is_traced(statement.test):
            yield (fork := Fork.at(statement, block[index + 1 :]))
            if fork.last is not statement:
                return
        elif isinstance(statement, ast.If | ast.For | ast.With):
            yield from traced_forks(statement.body, logic)
            yield from traced_forks(getattr(statement, "orelse", ()), logic)


def assignment(statement: ast.stmt, logic: ArrayLogic) -> Assignment:
    match statement:
        case ast.Return(value=ast.expr() as value):
            return Assignment((_RETURN,), tuple(map(logic.text, _members(value))))
        case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target=target, value=ast.expr() as value):
            targets = tuple(map(syntax.text, _members(target)))
            return Assignment(targets, tuple(map(logic.text, _members(value) if targets[1:] else [value])))
        case ast.AugAssign(target=target, op=sign, value=value):
            return Assignment(
                (syntax.text(target),), (f"{syntax.text(target)} {syntax.symbol(sign)} {logic.operand(value)}",)
            )
    raise Decline("the statement gives no value to select")


def stores_into_object(statement: ast.stmt) -> bool:
    targets = (node for node in ast.walk(statement) if isinstance(node, ast.Attribute | ast.Subscript))
    return any(isinstance(node.ctx, ast.Store) for node in targets)


def either(test: str, first: Assignment, second: Assignment, logic: ArrayLogic) -> Assignment:
    if len(first.values) != len(second.values) or len(first.values) < len(first.targets):
        raise Decline("the values cannot be paired")
    pairs = list(zip(first.values, second.values, strict=True))
    if any(a != b and "None" in (a, b) for a, b in pairs):
        raise Decline("an array cannot stand for None")
    return Assignment(first.targets, tuple(a if a == b else logic.jnp("where", test, a, b) for a, b in pairs))


class _Selection:
    """Runs both arms. A store that others could see keeps its old value where its arm is not taken."""

    def __init__(self, at: ast.stmt, logic: ArrayLogic) -> None:
        self._at, self._logic = at, logic
        self._tests = 0

    def merged(self, fork: Fork, live: set[str]) -> list[Assignment]:
        name = self._fresh("taken")
        visible = live | dataflow.read(*fork.arms[1])
        first, second = self._stores(fork.arms[0], visible), self._stores(fork.arms[1], live)
        if len({arm[-1].targets == (_RETURN,) if arm else False for arm in (first, second)}) > 1:
            raise Decline("only one arm returns")
        test, merged = self._logic.text(fork.statement.test), []
        if len({each.targets for each in (*first, *second)}) > 1 or first[1:] or second[1:]:
            written = {target for each in (*first, *second) for target in each.targets}
            if not test.isidentifier() or test in written:
                merged.append(Assignment((name,), (test,)))
                test = name
        defined: set[str] = set()
        while first or second:
            if first and second and first[0].targets == second[0].targets:
                merged.append(either(test, first.pop(0), second.pop(0), self._logic))
            else:
                waits = not first or (second and first[0].targets in [each.targets for each in second])
                arm, other = (second, first) if waits else (first, second)
                own = arm.pop(0)
                seen = live.union(*(each.reads for each in other))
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
                fork = Fork.at(statement, arm[index + 1 :])
                if not self._logic.is_traced(statement.test):
                    raise Decline("an arm makes a choice in Python")
                if fork.last is not statement:
                    return found + self.merged(fork, live)
                found += self.merged(fork, live | dataflow.read(*arm[index + 1 :]))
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


def _live_after(fork: Fork) -> set[str]:
    return set() if _returns(fork.last) else dataflow.read_after(fork.last)


def _returns(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return bool(statement.orelse) and _returns(statement.body[-1]) and _returns(statement.orelse[-1])
    return isinstance(statement, ast.Return)


def _block(arm: Sequence[ast.stmt], logic: ArrayLogic) -> Iterator[str]:
    for index, statement in enumerate(arm):
        if isinstance(statement, ast.If) and logic.is_traced(statement.test):
            fork = Fork.at(statement, arm[index + 1 :])
            yield from with_cond(fork, logic)
            if fork.last is not statement:
                return
        else:
            text = textwrap.dedent(syntax.indentation(statement) + logic.text(statement))
            yield text.removeprefix("el") if isinstance(statement, ast.If) else text


def _sole_value(arm: Sequence[ast.stmt], result: str) -> ast.expr | None:
    match arm:
        case [ast.Return(value=value)] if not isinstance(value, ast.Tuple):
            return value
        case [ast.Assign(targets=[ast.Name(id=name)], value=value)] if name == result and not isinstance(
            value, ast.Tuple
        ):
            return value
    return None


def _members(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple) and node.elts[1:] else [node]


def _statements(statement: ast.stmt) -> Iterator[ast.stmt]:
    function = syntax.function(statement)
    return (n for n in ast.walk(statement) if isinstance(n, ast.stmt) and syntax.function(n) is function)


def _comments(code: str) -> list[str]:
    tokens = tokenize.generate_tokens(io.StringIO(code + "\n").readline)
    return [token.string for token in tokens if token.type == tokenize.COMMENT]
