"""Tells apart the ways that Python asks for a truth value."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.concretization.rules._need import Need, needs
from jaxdoctor.source import syntax
from jaxdoctor.source.program import Program

TESTS = ast.If | ast.IfExp | ast.While | ast.Assert


def find(evidence: Evidence, program: Program) -> Iterator[tuple[Need, ast.AST]]:
    """Each need for a truth value, with the statement, operator or call that asked."""
    for need in needs(evidence, program, "truth"):
        node = need.node
        if isinstance(node, ast.Name) and isinstance(call := syntax.parent(node), ast.Call) and call.func is node:
            # Python 3.14 runs `any` and `all` over a generator inline, at the position of their name.
            need, node = replace(need, node=call), call
        elif not need.fact.in_call and not (isinstance(node, TESTS) and _is_blamed_whole(node)):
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


def exited_loop(node: ast.AST) -> ast.For | ast.While | None:
    """The loop that an `if` leaves by `break` or `return`."""
    loop = syntax.parent(node)
    leaves = isinstance(node, ast.If) and isinstance(node.body[-1], ast.Break | ast.Return)
    return loop if leaves and isinstance(loop, ast.For | ast.While) else None
