"""Notes which of the user's operations a gradient passes through, and afterwards whether its results hold NaN."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from jaxdoctor.compat import jax_objects
from jaxdoctor.evidence.core import Site
from jaxdoctor.families.autodiff.facts import Derivative, NanResult
from jaxdoctor.families.autodiff.observers import nans
from jaxdoctor.runtime import frames, jaxprs
from jaxdoctor.runtime.observer import Observer, ObserverContext
from jaxdoctor.runtime.tracing import OpenTrace, TraceSite
from jaxdoctor.source import dataflow, names, syntax, transformations

_MOST_EQUATIONS = 5000
_MOST_DERIVATIVES = 16


class NanGradients(Observer):
    def reset(self) -> None:
        # JAX's tracebacks hold code objects only, and are read only once a NaN has been found.
        self._recorded: dict[TraceSite, list[Any]] = {}

    def closed(self, trace: OpenTrace) -> None:
        is_new = trace.site not in self._recorded and len(self._recorded) < _MOST_DERIVATIVES
        listed = jax_objects.tangent_equations(trace.jax_trace) if is_new and not trace.failed else None
        if listed is not None and trace.site:
            equations = jaxprs.equations(listed, enters=lambda inner: not jaxprs.is_jax_jaxpr(inner))
            sources = (equation.source_info for equation in equations)
            self._recorded[trace.site] = list(itertools.islice(sources, _MOST_EQUATIONS))

    def facts(self, context: ObserverContext) -> Iterator[NanResult]:
        if not context.watched or not context.finished or context.cell is None:
            return
        for site, sources in self._recorded.items():
            started = context.program.node(site.stack[0]) if site.stack else None
            for statement in _statements_calling(started, context.cell.tree) if started else ():
                if found := _nan_result(statement, context):
                    stacks = (frames.recorded_stack(source) for source in sources)
                    operations = tuple(dict.fromkeys(stack[-1] for stack in stacks if stack))
                    derivative = Derivative(site.transformation, site.stack, site.function)
                    yield NanResult(
                        found, derivative, operations, _inputs_with_nan(statement, site, operations, context)
                    )
                    return


def _statements_calling(started: ast.AST, cell: ast.Module) -> list[ast.stmt]:
    """The cell's statements that make the call which was traced. Under `jit`, only the first traces."""
    callee = ast.dump(getattr(started, "func", started))
    calls = (node for node in syntax.walk_scope(cell) if isinstance(node, ast.Call))
    return list(dict.fromkeys(syntax.statement(call) for call in calls if ast.dump(call.func) == callee))


def _nan_result(statement: ast.stmt, context: ObserverContext) -> str | None:
    for name in _results(statement):
        if nans.holds_nan(context.namespace.get(name), into_objects=True):
            return name
    return None


def _results(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=holder)))):  # `history.append(...)`
            return [holder]
        case ast.Expr() if statement is syntax.document(statement).tree.body[-1]:
            return [] if dataflow.builtin(statement.value) else ["_"]
        case ast.Assign(targets=[ast.Tuple(elts=[first, second])], value=ast.Call(func=callee)):
            # Beside the gradient may stand metrics, in which NaN can mean "none".
            applied = next((layer for layer in transformations.layers(callee) if "grad" in layer.kind), None)
            if applied and applied.option("has_aux"):
                return dataflow.assigned(first if applied.kind == "grad" else second)
        case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=holder))]):
            return [holder]
    return dataflow.assigned(statement)


def _inputs_with_nan(
    statement: ast.stmt, site: TraceSite, operations: Iterable[Site], context: ObserverContext
) -> tuple[str, ...]:
    """The data that held NaN from the start."""
    cell = syntax.document(statement).tree
    outermost = next(node for node in (statement, *syntax.ancestors(statement)) if syntax.parent(node) is cell)
    later = cell.body[cell.body.index(syntax.statement(outermost)) :]
    functions = filter(None, map(context.program.function, (*site.stack, *operations)))
    read = dataflow.read(outermost) | {
        node.id
        for function in set(functions)
        for node in ast.walk(function)
        if isinstance(node, ast.Name) and names.scope_of(node.id, node) is None
    }
    inputs = sorted(read - {*dataflow.assigned(*later), *_results(statement)})
    # Losses and gradients are collected in lists, while data comes as arrays.
    arrays = (name for name in inputs if type(context.namespace.get(name)) is not list)
    return tuple(name for name in arrays if nans.holds_nan(context.namespace.get(name), into_objects=False))
