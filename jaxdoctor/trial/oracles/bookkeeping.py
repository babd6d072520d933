"""Finds the state that compiling changes whatever the patch: counters of traces, and caches."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable

from jaxdoctor.report import Span
from jaxdoctor.source import syntax
from jaxdoctor.source.document import Document
from jaxdoctor.trial.oracles.state import Path


def trace_counters(documents: Iterable[Document], faulty: Collection[Span]) -> set[str]:
    """The names, attributes and keys that functions only count in, and never read."""
    counted, read = set(), set()
    for node in (node for document in documents for node in document.nodes):
        target = _counted(node)
        if target and syntax.function(node):
            span = syntax.span(node)
            if not any(fault.origin == span.origin and span.line <= fault.line <= span.end_line for fault in faulty):
                counted.add(syntax.last_key(target))
        elif isinstance(getattr(node, "ctx", None), ast.Load) and syntax.function(node):
            read |= set() if _counted(syntax.statement(node)) else {syntax.last_key(node)}
    return counted - read - {""}


def caches(documents: Iterable[Document]) -> set[str]:
    """The containers that functions look into with `in`, as they do before filling a cache."""
    tests = (node for document in documents for node in document.nodes if isinstance(node, ast.Compare))
    lookups = (test for test in tests if isinstance(test.ops[0], ast.In | ast.NotIn) and syntax.function(test))
    return {syntax.last_key(test.comparators[0]) for test in lookups} - {""}


def goes_through(path: Path, names: Collection[str]) -> bool:
    return any(step.strip("[]'").rpartition(".")[2] in names for step in path)


def _counted(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.AugAssign(target=target, op=ast.Add(), value=ast.Constant(value=1)):
            is_numbered = isinstance(target, ast.Subscript) and not syntax.last_key(target)
            return vars(target)["value"] if is_numbered else target
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner, attr="append"), args=[given])):
            return owner if isinstance(given, ast.Constant) or getattr(given, "attr", "") == "shape" else None
    return None
