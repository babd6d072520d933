"""A `lax` loop outside `jit` is given a new body each time.

`scan`, `while_loop` and `fori_loop` compile their body even outside `jit`, and find it again only by the function's
identity. A body that is defined anew on each call is compiled on each call. Put `jit` around its function.

It is a hint unless it happens many times, or the call stands directly in a Python loop.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.evidence.retraces import RetracedLoop
from jaxdoctor.report import Patch
from jaxdoctor.rewrite import basic
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rules.fault import Fault, innermost
from jaxdoctor.rules.recompile import _hoisting
from jaxdoctor.source import loops, names, syntax, transformations
from jaxdoctor.source.program import Program

WRONG = """
import jax

x = 1.0
for _ in range(8):
    x = jax.lax.fori_loop(0, 3, lambda i, v: v / 2, x)
"""

RIGHT = """
import jax

@jax.jit
def shrink(x):
    return jax.lax.fori_loop(0, 3, lambda i, v: v / 2, x)

x = 1.0
for _ in range(8):
    x = shrink(x)
"""

_MANY = 25


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for fact in evidence.of(RetracedLoop):
        trace, call = fact.trace, innermost(program, fact.trace.stack)
        applied = transformations.transformation(call) if call else None
        body = names.resolve(applied.targets[-1]) if applied else None
        if (
            call is None
            or body is None
            or isinstance(body, ast.arg)
            or not (syntax.function(body) or any(loops.around(body)))
        ):
            continue
        yield Fault(
            f"the body of `{trace.transformation}` is traced {trace.count} times, since it is a new function each time",
            call,
            "compiled again on every call",
            [(body, "defined anew each time")],
            notes=[f"Tracing took {trace.seconds:.2f} s, and compiling comes on top."],
            advice="Put the loop in a function under `jax.jit`, and pass what changes as arguments.",
            severity="warning" if trace.count >= _MANY or any(loops.around(call)) else "hint",
            patches=[partial(_compile_caller, call), partial(_hoisting.build_once, body, "body")],
        )


def _compile_caller(call: ast.AST) -> Patch:
    function = syntax.function(call)
    if (
        not isinstance(function, ast.FunctionDef)
        or function.decorator_list
        or syntax.parent(function) is not syntax.document(call).tree
    ):
        raise Decline("the loop is not in a plain function")
    imports = Imports(function)
    edit = basic.insert_before(function, f"@{imports.spell('jax.jit')}")
    return basic.patch(f"compile `{function.name}`", imports.edits, edit, oracle="original")
