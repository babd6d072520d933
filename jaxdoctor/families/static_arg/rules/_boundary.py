"""The arguments of a failed call as a transformation saw them: which were static, and what each held."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.static_arg.facts import Complaint, Refusal, Value
from jaxdoctor.report import Span
from jaxdoctor.rewrite import options
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import dataflow, routes, syntax, usage
from jaxdoctor.source.program import Program
from jaxdoctor.source.routes import Crossing, Route
from jaxdoctor.source.wrappers import Transformation
from jaxdoctor.transforms import BRANCHES, LOOPS, TABLE


@dataclass(frozen=True)
class CallArgument:
    node: ast.expr
    parameter: str  # its text, where the function is not the user's
    position: int | None  # as the transformation counts; None if passed by keyword
    static: bool
    value: Value | None


@dataclass(frozen=True)
class Boundary:
    route: Route
    applied: Transformation | None  # None for a library's own compiled function
    slots: tuple[CallArgument, ...]

    @property
    def name(self) -> str:
        function = self.route.function
        if isinstance(function, ast.FunctionDef):
            cls = syntax.owner(function)
            return cls.name if cls and function.name == "__call__" else function.name
        is_immediate = self.applied and self.applied.node in (self.route.call, self.route.call.func)
        return syntax.brief(self.applied.targets[-1] if self.applied and is_immediate else self.route.call.func)

    @property
    def kind(self) -> str:
        return self.applied.kind if self.applied else ""

    @property
    def is_lifted(self) -> bool:
        """One of linen's transformations, which take care of `self` themselves."""
        return self.applied is not None and "linen" in self.applied.qualified

    @property
    def wrapper(self) -> str:
        """The transformation as the user spelled it."""
        return syntax.brief(self.applied.callee) if self.applied else self.name

    @property
    def declaration(self) -> ast.AST | None:
        return declaration(self.applied) if self.applied else None

    @property
    def declared(self) -> tuple[list[int], list[str]]:
        return declared(self.applied) if self.applied else ([], [])

    @property
    def takes_static(self) -> bool:
        return self.kind in TABLE and bool(TABLE[self.kind].static_options)

    @property
    def positional(self) -> list[CallArgument]:
        return [slot for slot in self.slots if slot.position is not None]

    @property
    def crossing(self) -> Crossing:
        return next(crossing for crossing in self.route.crossings if crossing.applied == self.applied)

    @property
    def numbering(self) -> list[str]:
        """The parameters by the numbers that the transformation gives them."""
        return _numbering(self.route, self.crossing) if self.applied else []

    def needs_value(self, slot: CallArgument) -> bool:
        return self.applied is None or usage.needs_value(self.route.function, slot.parameter)


@dataclass(frozen=True)
class FailedCall:
    route: Route
    boundaries: tuple[Boundary, ...]  # outermost first; at least one


@dataclass(frozen=True)
class FailedStack:
    refusal: Refusal
    node: ast.AST  # where the error surfaced
    calls: tuple[FailedCall, ...]  # outermost first

    @property
    def boundaries(self) -> tuple[Boundary, ...]:
        """The transformations of the call that JAX refused."""
        return self.calls[-1].boundaries if self.calls and self.calls[-1].route.call is self.node else ()

    @property
    def needed(self) -> ast.AST:
        """The expression whose value Python asked for."""
        return getattr(self.node, "test", None) or getattr(self.node, "iter", self.node)

    def traced_from(self, expression: ast.AST) -> Iterator[tuple[Boundary, CallArgument]]:
        """Where the values that an expression is computed from were last made tracers."""
        for parameter in dataflow.parameters_behind(expression):
            callers = (i for i, call in enumerate(self.calls) if call.route.function is syntax.function(parameter))
            index = max(callers, default=None)
            if index is not None and (node := self.calls[index].route.passed.get(parameter.arg)):
                outside = FailedStack(self.refusal, self.node, self.calls[:index])
                yield from tracing(self.calls[index].boundaries, node)[:1] or outside.traced_from(node)


def failures(evidence: Evidence, program: Program, *complaints: Complaint) -> Iterator[FailedStack]:
    for refusal in evidence.of(Refusal):
        node = program.node(refusal.stack[-1]) if refusal.complaint in complaints and refusal.stack else None
        if node is None:
            continue
        calls = []
        for opened in refusal.calls:
            if isinstance(call := program.node(opened.site), ast.Call):
                route = routes.route(call, program.function(opened.function))
                crossings: list[Crossing | None] = [*route.crossings] or [None]
                calls.append(FailedCall(route, tuple(boundary(route, one, opened.values) for one in crossings)))
        yield FailedStack(refusal, node, tuple(calls))


def boundary(route: Route, crossing: Crossing | None, values: Mapping[Span, Value]) -> Boundary:
    seen = crossing or route
    numbers, named = declared(crossing.applied) if crossing else ([], [])
    infers = crossing is not None and infers_names(crossing.applied, route) and not (numbers and named)
    numbering = _numbering(route, crossing) if crossing and infers else []
    parameters = {node: name for name, node in route.passed.items()}
    places = [*enumerate(seen.positional), *((None, node) for node in seen.keywords.values())]
    slots = []
    for position, node in places:
        name = parameters.get(node, syntax.brief(node))
        number = numbering.index(name) if position is None and name in numbering else position
        by_number = number is not None and (number in numbers or number - len(seen.positional) in numbers)
        by_name = name in named and (position is None or infers)
        slots.append(CallArgument(node, name, position, by_number or by_name, values.get(syntax.span(node))))
    return Boundary(route, crossing.applied if crossing else None, tuple(slots))


def siblings(failed: Boundary) -> list[Boundary]:
    """The failed call, and every other that crosses the same transformation: a patch must suit them all."""
    others = all_through(failed.applied) if failed.applied else []
    return [failed, *(other for other in others if other.route.call is not failed.route.call)]


def passed_for(failed: Boundary, slot: CallArgument) -> list[ast.expr]:
    """What the failed call and its siblings pass for one parameter."""
    return [passed.node for call in siblings(failed) for passed in call.slots if passed.parameter == slot.parameter]


def all_through(applied: Transformation) -> list[Boundary]:
    found = routes.through(applied)
    return [boundary(route, one, {}) for route in found for one in route.crossings if one.applied == applied]


def tracing(boundaries: tuple[Boundary, ...], node: ast.expr) -> list[tuple[Boundary, CallArgument]]:
    """The compiling transformations of one call that trace an argument, outermost first."""
    compiling = ("jit", "checkpoint", "pmap", "make_jaxpr", *LOOPS, *BRANCHES)
    return [
        (at, slot)
        for at in boundaries
        if at.applied and at.applied.kind in compiling
        for slot in at.slots
        if slot.node is node and not slot.static
    ]


def declared(applied: Transformation) -> tuple[list[int], list[str]]:
    """The static numbers and names. Both are empty where they are computed."""
    try:
        return options.static_arguments(applied)
    except Decline:
        return [], []


def declaration(applied: Transformation) -> ast.AST:
    """The option that lists the static arguments, or else the transformation."""
    spellings = applied.row.static_options
    given = [syntax.keyword(applied.options, name) for name in spellings if applied.options]
    return next(filter(None, given), applied.node)


def infers_names(applied: Transformation, route: Route) -> bool:
    """Whether a number also covers the parameter passed by keyword, and a name the one passed by position."""
    reads_signature = applied.kind in ("jit", "custom_jvp", "custom_vjp") and "linen" not in applied.qualified
    return reads_signature and route.function is not None and not route.through_linen


def _numbering(route: Route, crossing: Crossing) -> list[str]:
    parameters = syntax.positional_parameters(route.function) if route.function else []
    return parameters[max(len(route.positional) - len(crossing.positional), 0) :]
