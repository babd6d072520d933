"""Finds a derivative in the user's text, and changes how it is taken."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from jaxdoctor.families.autodiff.facts import Derivative
from jaxdoctor.report import Edit
from jaxdoctor.rewrite.basic import Decline, operand, replace
from jaxdoctor.source import adapters, callees, names, syntax, transformations, wrappers
from jaxdoctor.source.program import Program
from jaxdoctor.source.wrappers import Transformation
from jaxdoctor.toolkit.fault import innermost
from jaxdoctor.transforms import DERIVATIVES


@dataclass(frozen=True)
class DerivativeCall:
    call: ast.AST  # where the derivative is evaluated
    applied: Transformation | None  # None where a library takes it
    function: syntax.Function | None
    name: str  # as the user spells the transformation

    @property
    def place(self) -> ast.AST:
        return self.applied.node if self.applied else self.call

    @property
    def worker(self) -> syntax.Function | None:
        return adapters.worker(self.function).function if self.function else None

    @property
    def subject(self) -> str:
        named = f"`{self.worker.name}`" if isinstance(self.worker, ast.FunctionDef) else "the function"
        return f"the derivative of {named}" if self.is_second_order else named

    @property
    def between(self) -> list[Transformation]:
        """The transformations from this one down to the function."""
        layers = list(transformations.layers(self.applied.targets[0])) if self.applied else []
        return layers[layers.index(self.applied) + 1 :] if self.applied and self.applied in layers else layers

    @property
    def is_second_order(self) -> bool:
        return any(layer.kind in DERIVATIVES for layer in self.between)

    @property
    def results(self) -> list[ast.expr]:
        return syntax.results(self.worker) if self.worker else []

    @property
    def targets(self) -> ast.expr | None:
        """What the result is assigned to."""
        holder = syntax.parent(self.call)
        return holder.targets[0] if isinstance(holder, ast.Assign) else None

    @property
    def has_aux(self) -> bool:
        option = self.applied.option("has_aux") if self.applied else None
        return option is not None and ast.unparse(option) != "False"

    def transformation(self) -> Transformation:
        if self.applied is None:
            raise Decline("the derivative is not taken in the user's text")
        return self.applied

    def through(self, suffix: str) -> Edit:
        """Differentiates `f(...)` followed by a suffix, in place of `f`. Its other callers see no change."""
        target = self.transformation().targets[0]
        if isinstance(target, ast.Lambda):
            return replace(target.body, operand(target.body) + suffix)
        if not isinstance(target, ast.expr):
            raise Decline("a decorator has no room for a lambda")
        listed = "*args, **kwargs" if getattr(self.call, "keywords", None) else "*args"
        plain = names.resolve(target)
        if isinstance(plain, ast.FunctionDef) and not syntax.owner(plain) and not plain.args.defaults:
            spelled = [parameter.arg for parameter in syntax.parameters(plain)]
            if spelled == syntax.positional_parameters(plain) and syntax.text(target) not in spelled:
                listed = ", ".join(spelled)
        return replace(target, f"lambda {listed}: {operand(target)}({listed}){suffix}")


def find_derivative(
    derivative: Derivative | None, program: Program, kinds: tuple[str, ...] = DERIVATIVES
) -> DerivativeCall | None:
    call = innermost(program, derivative.call) if derivative else None
    if derivative is None or call is None:
        return None
    function = program.function(derivative.function)
    layers = list(transformations.layers(getattr(call, "func", call)))
    gradients = [layer for layer in layers if layer.kind in ("grad", "value_and_grad")]
    failed = gradients[derivative.depth :][:1] if derivative.depth is not None else []
    candidates = [*filter(None, [wrappers.transformation(call)]), *failed, *reversed(layers)]
    applied = next((layer for layer in candidates if layer.kind in kinds), None)
    if applied is None:
        applied = next(reversed(transformations.applied_to(function, *kinds)), None)
    if function is None and applied and (reached := callees.callee(applied.targets[0])):
        function = reached.function
    return DerivativeCall(
        call, applied, function, syntax.text(applied.callee) if applied else derivative.transformation
    )
