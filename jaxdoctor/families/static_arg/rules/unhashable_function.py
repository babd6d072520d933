"""The function that a transformation is given has no hash.

JAX remembers its traces by function, so it hashes the function as it would a static argument. An Equinox module hashes
its arrays, and so does each of its bound methods. An object with `__eq__` and no `__hash__`, such as a plain dataclass,
has none at all. Hand JAX a lambda that calls the object, or use Equinox's filtered form of the transformation.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.static_arg.rules import _boundary, _equinox
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import basic
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import callees, names, syntax, transformations, wrappers
from jaxdoctor.source.program import Program
from jaxdoctor.source.wrappers import Transformation
from jaxdoctor.toolkit.fault import Fault

WRONG = """
import dataclasses, jax

@dataclasses.dataclass
class Decay:
    rate: float
    def __call__(self, step, amount):
        return amount * self.rate

decay = Decay(0.5)
left = jax.lax.fori_loop(0, 3, decay, 1.0)
"""
RIGHT = WRONG.replace("3, decay,", "3, lambda step, amount: decay(step, amount),")


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for failed in _boundary.failures(evidence, program, "callable"):
        call, function = failed.node, failed.refusal.function
        layers = [wrappers.transformation(call), *transformations.layers(getattr(call, "func", call))]
        applied = next((layer for layer in layers if layer and _objects(layer)), None)
        if applied is None or function is None:
            continue
        objects, is_module = _objects(applied), "equinox" in function.libraries
        filtered = [partial(_filter, applied)] if is_module and applied.kind in _equinox.FILTERED else []
        yield Fault(
            f"`{syntax.brief(applied.callee)}` hashes the function that it is given, and this one has no hash",
            objects[0],
            "hashes the arrays of its Equinox module" if is_module else f"`{function.type_name}` cannot be hashed",
            notes=["JAX looks up earlier traces by function."],
            advice="Pass a lambda that calls it.",
            explains_error=True,
            patches=[*filtered, partial(_call_from_lambdas, applied)],
        )


def _objects(applied: Transformation) -> list[ast.expr]:
    """The targets that are not plainly functions, partials or transformations, all of which hash by identity."""

    def is_plain(target: ast.expr) -> bool:
        found = names.resolve(target)
        if isinstance(found, syntax.Function):
            return syntax.owner(found) is None
        return bool(names.qualified(found) or wrappers.transformation(found)) or wrappers.is_partial(found)

    return [target for target in applied.targets if isinstance(target, ast.expr) and not is_plain(target)]


def _filter(applied: Transformation) -> Patch:
    title = f"use Equinox's filtered form of `{syntax.brief(applied.callee)}`"
    return basic.patch(title, _equinox.filtered(applied), oracle="uncompiled")


def _call_from_lambdas(applied: Transformation) -> Patch:
    if applied.kind in ("jit", "pmap"):
        raise Decline("what a compiled lambda closes over would go stale")
    listed = syntax.argument(applied.options, 1, "branches") if applied.options and applied.kind == "switch" else None
    if listed is not None and not isinstance(listed, ast.List | ast.Tuple):
        edits = basic.wrap(listed, "[lambda *args, branch=branch: branch(*args) for branch in ", "]")
    else:
        edits = [_lambda(target) for target in _objects(applied)]
    return basic.patch("call it from a lambda", edits, oracle="uncompiled")


def _lambda(target: ast.expr) -> Edit:
    reached = callees.callee(target)
    own = reached.unfilled if reached else []
    is_exact = reached and own and own[-1] in syntax.required_parameters(reached.function)
    parameters = ", ".join(own) if is_exact and not set(own) & syntax.names_in(target) else "*args"
    return basic.replace(target, f"lambda {parameters}: {basic.operand(target)}({parameters})")
