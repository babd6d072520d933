"""A static argument is a new object on each call, and is compared by identity.

JAX keeps one program for each static value, and tells values apart by `==` and `hash`. Two instances of a plain class,
or two lambdas, are never equal, however alike they are. Make the class compare by value, or build the object once.
A function that closes over changing numbers can take them through `jax.tree_util.Partial`, which traces them.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.recompile.rules import _hoisting
from jaxdoctor.families.recompile.rules._recompilation import Recompilation, recompilations
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic, options
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import names, routes, syntax
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault

WRONG = """
import jax

class Options:
    def __init__(self, power):
        self.power = power

raised = jax.jit(lambda x, options: x ** options.power, static_argnums=1)
results = [raised(2.0, Options(3)) for _ in range(6)]
"""

RIGHT = """
from dataclasses import dataclass
import jax

@dataclass(frozen=True)
class Options:
    power: int

raised = jax.jit(lambda x, options: x ** options.power, static_argnums=1)
results = [raised(2.0, Options(3)) for _ in range(6)]
"""

_METHODS = """
def __eq__(self, other):
    return type(other) is type(self) and vars(other) == vars(self)

def __hash__(self):
    return hash(tuple(vars(self).values()))"""


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for retrace in recompilations(evidence, program):
        fresh = retrace.differing("identity")
        if retrace.fact.is_fresh or not fresh or len(fresh) < len(retrace.fact.differences):
            continue
        first = fresh[0]
        argument = retrace.argument(first.parameter)
        method = program.function(first.methods)
        cls = (syntax.owner(method) if method else None) or (names.class_of(argument) if argument else None)
        yield Fault(
            f"{retrace.headline}, since `{first.parameter}{first.within}` is a new object each time",
            argument or retrace.call,
            "equal to the last one, but not the same object",
            [(cls, "compares by identity"), (retrace.jit.node if retrace.jit else None, "keeps a program for each")],
            notes=[retrace.cost],
            advice="Build the object once, or give its class `__eq__` and `__hash__`, as a frozen dataclass has.",
            severity=retrace.severity(retrace.is_one_program),
            patches=[
                partial(_compare_by_value, cls if first.methods else None),
                partial(_hoisting.build_once, argument, first.parameter),
                partial(_bind_with_partial, retrace, first.parameter),
            ],
        )


def _compare_by_value(cls: ast.ClassDef | None) -> Patch:
    if cls is None or cls.bases or any(names.members(cls, name) for name in ("__eq__", "__hash__", "__slots__")):
        raise Decline("the class is not a plain one")
    edit = basic.insert_after(cls.body[-1], _METHODS)
    note = "an instance must not change after it has been passed"
    return basic.patch(f"make `{cls.name}` compare by value", edit, oracle="original", note=note)


def _bind_with_partial(retrace: Recompilation, parameter: str) -> Patch:
    argument = retrace.argument(parameter)
    if argument is None or retrace.jit is None or not retrace.is_one_program or retrace.fact.changes_shapes:
        raise Decline("what the function was built with shapes the program")
    edits = _hoisting.bind_with_partial(argument, parameter)
    if any(options.static_arguments(retrace.jit)) and names.maker(names.resolve(argument)) != "jax.tree_util.Partial":
        if any(route.passed.get(parameter) is not argument for route in routes.through(retrace.jit)):
            raise Decline("another call needs the parameter to be static")
        edits += options.mark_traced(retrace.jit, [parameter])
    return basic.patch("pass one function, and bind what changes with JAX's `Partial`", edits, oracle="original")
