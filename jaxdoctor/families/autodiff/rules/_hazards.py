"""The operations of a gradient that can give NaN, sorted by how they do it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.autodiff.facts import NanResult
from jaxdoctor.families.autodiff.rules._derivative import DerivativeCall, find_derivative
from jaxdoctor.families.autodiff.rules._stable_forms import is_log_of_probability, stable_form
from jaxdoctor.source import dataflow, names, origins, syntax
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Place

# A value at which each function and its derivative are finite.
_SAFE_POINTS = {
    **dict.fromkeys(("sqrt", "rsqrt", "cbrt", "log", "log2", "log10", "power", "pow", "reciprocal", "norm"), "1.0"),
    **dict.fromkeys(("arccos", "arcsin", "arctanh", "acos", "asin", "log1p", "exp", "expm1", "sinh", "cosh"), "0.0"),
    "arccosh": "2.0",
}
_GUARDS = ("where", "select", "nan_to_num", "maximum", "clip", "softplus", "exp")
_LARGEST_EPSILON = 0.01
_TRIANGLES = ("triu", "tril")
_NAN_REDUCTIONS = ("nanmean", "nansum", "nan_to_num")


@dataclass(frozen=True)
class Masked:
    """An operation whose bad values are selected away afterwards, while its derivative is not."""

    operation: ast.expr
    operand: ast.expr
    safe: str
    selection: ast.Call
    test: ast.expr | None  # None where the selection itself looks for NaN, or keeps a triangle
    kept_if_true: bool

    @property
    def is_triangle(self) -> bool:
        return dataflow.called(self.selection) in _TRIANGLES


@dataclass(frozen=True)
class NanCandidates:
    fact: NanResult
    derivative: DerivativeCall
    operations: list[ast.expr]

    @property
    def result(self) -> str:
        return "the result" if self.fact.name == "_" else f"`{self.fact.name}`"

    @property
    def labels(self) -> list[tuple[Place | None, str]]:
        return [(self.derivative.place, f"differentiated here, and {self.result} holds NaN")]

    @cached_property
    def has_gaps(self) -> bool:
        """Whether NaN is there on purpose: in the data, or written by the code that ran."""
        functions = {syntax.function(operation) or operation for operation in (*self.operations, self.derivative.call)}
        return bool(self.fact.gaps) or any(_is_nan(node) for function in functions for node in ast.walk(function))

    @cached_property
    def masked(self) -> list[Masked]:
        found = [hazard for operation in self.operations for hazard in self._masked(operation)]
        plain = [hazard for hazard in found if not hazard.is_triangle]
        likely = [hazard for hazard in plain if _is_tested(hazard)] or [
            e for e in plain if not _is_division(e.operation)
        ]
        if likely or self.singular:
            return likely
        # A mask that is made elsewhere, such as a diagonal, guards a division only by something like a distance.
        return [hazard for hazard in found if _is_division(hazard.operation) and _measures_a_difference(hazard.operand)]

    @cached_property
    def singular(self) -> list[ast.expr]:
        """Those with a finite value and an infinite slope at some point. Where the data has NaN, that explains it."""
        found = [] if self.has_gaps else [operation for operation in self.operations if _is_singular(operation)]
        return sorted(found, key=lambda operation: (normalises(operation), not _measures_a_difference(operation)))

    @cached_property
    def overflowing(self) -> list[ast.expr]:
        """Logarithms first: a probability rounds to 0 or 1 long before its exponential overflows."""
        found = (
            []
            if self.has_gaps
            else [
                operation for operation in self.operations if stable_form(operation) or is_log_of_probability(operation)
            ]
        )
        return sorted(found, key=_is_division)

    def _masked(self, operation: ast.expr) -> Iterator[Masked]:
        operand, safe = _domain(operation, bool(self.fact.gaps))
        if operand is None or isinstance(operand, ast.Constant) or _is_guarded(operand, deeply=bool(self.fact.gaps)):
            return
        for call in ast.walk(syntax.function(operation) or operation):
            if not isinstance(call, ast.Call):
                continue
            name = dataflow.called(call)
            if name in ("where", "select") and len(call.args) == 3:
                inside = [operation in dataflow.backward_slice(arm) for arm in call.args]
                if inside in ([False, True, False], [False, False, True]) and not any(map(_is_nan, call.args)):
                    yield Masked(operation, operand, safe, call, call.args[0], inside[1])
                    return
                if inside in ([True, True, False], [True, False, True]) and _looks_for_nan(call.args[0]):
                    yield Masked(operation, operand, safe, call, None, inside[1])
                    return
            elif (
                name in _NAN_REDUCTIONS + _TRIANGLES or syntax.keyword(call, "where")
            ) and operation in dataflow.backward_slice(call):
                yield Masked(operation, operand, safe, call, syntax.argument(call, None, "where"), True)
                return


def nan_candidates(evidence: Evidence, program: Program) -> Iterator[NanCandidates]:
    for fact in evidence.of(NanResult):
        if derivative := find_derivative(fact.derivative, program):
            nodes = dict.fromkeys(map(program.node, fact.operations))
            yield NanCandidates(fact, derivative, [node for node in nodes if isinstance(node, ast.Call | ast.BinOp)])


def radicand(node: ast.AST) -> ast.expr | None:
    """The `x` of `sqrt(x)`, and of `x ** p` where p may be below one."""
    match node:
        case ast.Call(args=[value]) if dataflow.called(node) in ("sqrt", "cbrt"):
            return value
        case ast.BinOp(left=value, op=ast.Pow(), right=power):
            return value if _may_be_fractional(power) else None
        case ast.Call(args=[value, power]) if dataflow.called(node) in ("power", "pow"):
            return value if _may_be_fractional(power) else None
    return None


def divisor(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.BinOp(op=ast.Div(), right=below):
            return below
        case ast.Call(args=[_, below]) if dataflow.called(node) in ("divide", "true_divide"):
            return below
    return None


def _domain(node: ast.expr, has_gaps: bool) -> tuple[ast.expr | None, str]:
    """The operand that can lie outside an operation's domain. With NaN in the data, any power's can."""
    if below := divisor(node):
        return below, "1.0"
    match node:
        case ast.BinOp(left=base, op=ast.Pow(), right=power) if has_gaps or not _is_whole(power):
            return base, "1.0"
        case ast.Call(args=[value, *_]) if (name := dataflow.called(node)) in _SAFE_POINTS or (
            has_gaps and name == "square"
        ):
            return value, _SAFE_POINTS.get(name, "1.0")
    return None, ""


def _is_nan(node: ast.AST) -> bool:
    is_float_nan = dataflow.builtin(node) == "float" and ast.unparse(node).lower() == "float('nan')"
    return is_float_nan or (names.qualified(node) or "").endswith(".nan")


def _looks_for_nan(test: ast.expr) -> bool:
    return any(dataflow.called(node) in ("isnan", "isinf", "isfinite") for node in dataflow.backward_slice(test))


def _is_division(node: ast.expr) -> bool:
    return divisor(node) is not None


def _is_whole(power: ast.expr) -> bool:
    value = names.resolve(power)
    return isinstance(value, ast.Constant) and isinstance(value.value, int | float) and value.value % 1 == 0


def _may_be_fractional(power: ast.expr) -> bool:
    value = names.resolve(power)
    return not (isinstance(value, ast.Constant) and isinstance(value.value, int | float) and value.value >= 1)


def _is_guarded(operand: ast.expr, deeply: bool = False) -> bool:
    """Whether it is kept off the bad values already, by a `where`, a floor or a small constant."""
    if deeply:
        return any(dataflow.called(node) in ("where", "nan_to_num") for node in dataflow.backward_slice(operand))
    match names.resolve(operand):
        case ast.Call(args=given) as call if dataflow.called(call) in _GUARDS:
            # A floor at the very edge of the domain leaves the infinite slope in reach.
            is_floor = dataflow.called(call) in ("maximum", "clip")
            return not (is_floor and any(ast.unparse(argument) in ("0", "0.0", "-1", "-1.0") for argument in given))
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _is_constant(left) or _is_constant(right)
    return False


def _is_constant(offset: ast.expr) -> bool:
    """A literal or a dtype's `eps`, be it passed in, stored on an object or a parameter's default."""
    if isinstance(parameter := names.resolve(offset), ast.arg) and (function := syntax.function(parameter)):
        listed = function.args
        positional = zip(reversed(listed.args), reversed(listed.defaults), strict=False)
        defaults = dict([*positional, *zip(listed.kwonlyargs, listed.kw_defaults, strict=True)])
        if isinstance(getattr(defaults.get(parameter), "value", None), float):
            return True
    return isinstance(parameter, ast.Constant) or all(map(_is_epsilon, origins.of(offset)))


def _is_epsilon(made: ast.expr) -> bool:
    is_small = isinstance(made, ast.Constant) and isinstance(made.value, float) and 0 < made.value <= _LARGEST_EPSILON
    return is_small or any(dataflow.called(node) == "finfo" for node in ast.walk(made))


def _is_tested(masked: Masked) -> bool:
    """Whether the selection tests what the operand is made of, as it does where the author knew of bad values."""
    if masked.test is None:
        return True
    tested, used = (
        {part.id for part in dataflow.backward_slice(node) if isinstance(part, ast.Name) and not names.qualified(part)}
        for node in (masked.test, masked.operand)
    )
    return bool(tested & used)


def _is_singular(node: ast.expr) -> bool:
    if (value := radicand(node)) is not None:
        return not isinstance(names.resolve(value), ast.Constant) and not _is_guarded(value)
    name = dataflow.called(node)
    if not isinstance(node, ast.Call) or not node.args:
        return name == "std"
    if name == "log":  # `p * log(p)` is NaN at zero, where zero is meant
        return times_its_log(node) is not None
    return name in ("norm", "std", "arccos", "arcsin", "arctan2") and not _is_guarded(node.args[0])


def times_its_log(log: ast.Call) -> ast.BinOp | None:
    product = syntax.parent(log)
    if isinstance(product, ast.BinOp) and isinstance(product.op, ast.Mult):
        other = product.left if product.right is log else product.right
        if ast.unparse(other).removeprefix("-") == ast.unparse(log.args[0]):
            return product
    return None


def normalises(node: ast.expr) -> bool:
    """The norm of `x / norm(x)`. It is the least likely to be zero, since the author takes `x` to have a direction."""
    match syntax.parent(node):
        case ast.BinOp(left, ast.Div(), ast.Call(args=[measured, *_]) as below) if below is node:
            return radicand(node) is None and ast.unparse(left) == ast.unparse(measured)
    return False


def _measures_a_difference(node: ast.expr) -> bool:
    """Distances are the likeliest to be exactly zero."""
    return any(isinstance(getattr(part, "op", None), ast.Sub) for part in dataflow.backward_slice(node))
