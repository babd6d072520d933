"""Tells apart the ways that Python asks for a truth value, and spells tests as array operations."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from itertools import pairwise

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.expressions import Rewriter
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rules.concretization._need import Need, needs
from jaxdoctor.source import dataflow, syntax
from jaxdoctor.source.program import Program

TESTS = ast.If | ast.IfExp | ast.While | ast.Assert
_SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_BOOLEAN_CALLS = ("any", "all", "isnan", "isfinite", "isinf", "isclose", "allclose", "logical_and", "logical_or")
_BUILTINS = {"min": "minimum", "max": "maximum"}


def askers(evidence: Evidence, program: Program) -> Iterator[tuple[Need, ast.AST]]:
    """Each need for a truth value, with the statement, operator or call that asked."""
    for need in needs(evidence, program, "truth"):
        node = need.node
        if not need.fact.in_call and not (isinstance(node, TESTS) and _is_blamed_whole(node)):
            while is_operator(above := syntax.parent(node)) and above is not None:
                node = above
            if isinstance(above, TESTS) and above.test is node:
                node = above
        yield need, node


def _is_blamed_whole(node: ast.AST) -> bool:
    """Python 3.11 gives the position of the whole statement or conditional; later versions, that of its test."""
    return isinstance(node, ast.stmt) or not is_operator(syntax.parent(node))


def is_operator(node: ast.AST | None) -> bool:
    match node:
        case ast.BoolOp() | ast.UnaryOp(op=ast.Not()) | ast.Compare(ops=[_, _, *_] | [ast.In() | ast.NotIn()]):
            return True
    return False


def only_raises(node: ast.AST) -> bool:
    return isinstance(node, ast.Assert) or (isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise))


def left_loop(node: ast.AST) -> ast.For | ast.While | None:
    """The loop that an `if` leaves by `break` or `return`."""
    loop = syntax.parent(node)
    leaves = isinstance(node, ast.If) and isinstance(node.body[-1], ast.Break | ast.Return)
    return loop if leaves and isinstance(loop, ast.For | ast.While) else None


class ArrayLogic(Rewriter):
    """Spells `and`, `or`, `not`, chains, `in`, conditionals, `min` and `max` of traced values with `jnp`."""

    def __init__(self, need: Need, imports: Imports, asker: ast.AST, given: Mapping[ast.AST, str] = {}) -> None:
        """`given` has the new text of some nodes."""
        super().__init__(lambda node, _: given.get(node) or self._converted(node))
        self._need, self._imports = need, imports
        self._asked = {asker, getattr(asker, "test", None)}

    def jnp(self, name: str, *arguments: str) -> str:
        return f"{self.spell(f'numpy.{name}')}({', '.join(arguments)})"

    def spell(self, name: str) -> str:
        return self._imports.spell(f"jax.{name}")

    def is_traced(self, node: ast.AST) -> bool:
        return node in self._asked or self._need.is_traced(node)

    def test(self, node: ast.expr) -> str:
        """A test as a boolean array."""
        return self.text(node) if self._is_boolean(node) else f"{self.operand(node)} != 0"

    def choice(self, test: str, first: ast.expr, second: ast.expr) -> str:
        if isinstance(first, ast.Tuple) and isinstance(second, ast.Tuple) and len(first.elts) == len(second.elts):
            return f"({', '.join(self.choice(test, *pair) for pair in zip(first.elts, second.elts, strict=True))},)"
        return self.jnp("where", test, self.text(first), self.text(second))

    def _converted(self, node: ast.AST) -> str | None:
        match node:
            case ast.IfExp(test=test, body=body, orelse=orelse) if self.is_traced(test):
                return self.choice(self.text(test), body, orelse)
            case ast.UnaryOp(op=ast.Not(), operand=operand) if self.is_traced(node):
                return self.jnp("logical_not", self.text(operand))  # `~` is wrong for a Python bool
            case ast.BoolOp() if self.is_traced(node):
                return self._connected(node)
            case ast.Compare(ops=[ast.In() | ast.NotIn() as sign], comparators=[ast.Tuple() | ast.List() as members]):
                if self.is_traced(node):
                    inverted = ["invert=True"] if isinstance(sign, ast.NotIn) else []
                    return self.jnp("isin", self.text(node.left), self.jnp("array", self.text(members)), *inverted)
            case ast.Compare(ops=[_, _, *_]) if self.is_traced(node) and all(type(op) in _SIGNS for op in node.ops):
                pairs = zip(pairwise(map(self.text, (node.left, *node.comparators))), node.ops, strict=True)
                return " & ".join(f"({left} {_SIGNS[type(op)]} {right})" for (left, right), op in pairs)
            case ast.Call(keywords=[], args=[_, *_]) if self.is_traced(node):
                return self._builtin(node)
        return None

    def _connected(self, node: ast.BoolOp) -> str:
        if any(isinstance(each, ast.Is | ast.IsNot) for each in ast.walk(node)):
            raise Decline("an operand guards the others, which would all be evaluated")
        is_and = isinstance(node.op, ast.And)
        if all(map(self._is_boolean, node.values)):
            parts = (self.text(each) if isinstance(each, ast.UnaryOp) else self.operand(each) for each in node.values)
            return (" & " if is_and else " | ").join(parts)
        is_test = isinstance(above := syntax.parent(node), TESTS) and above.test is node
        if not is_test and not any(map(self._is_boolean, node.values)):
            raise Decline("the operator chooses a value")
        first, *rest = map(self.text, node.values)
        for other in rest:
            first = self.jnp("logical_and" if is_and else "logical_or", first, other)
        return first

    def _builtin(self, call: ast.Call) -> str | None:
        name = dataflow.builtin(call)
        first, *rest = call.args
        if name in _BUILTINS and rest:
            text = self.text(first)
            for other in rest:
                text = self.jnp(_BUILTINS[name], text, self.text(other))
            return text
        if rest or name not in ("min", "max", "any", "all", "sorted", "bool"):
            return None
        given = f"[{self.text(first)[1:-1]}]" if isinstance(first, ast.GeneratorExp) else self.text(first)
        if name == "bool":
            return self.jnp("astype", given, "bool")
        is_array = self._need.operand(first).type or isinstance(first, ast.Compare | ast.BinOp)
        return self.jnp(name.removesuffix("ed"), given if is_array else self.jnp("array", given))

    def _is_boolean(self, node: ast.expr) -> bool:
        held = self._need.operand(node).type
        is_call = dataflow.called(node) in _BOOLEAN_CALLS
        return (
            isinstance(node, ast.Compare) or is_operator(node) or is_call or (held is not None and held.dtype == "bool")
        )
