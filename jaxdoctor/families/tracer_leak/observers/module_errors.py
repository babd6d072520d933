"""Reads the errors that Flax and NumPyro raise about a module's state."""

from __future__ import annotations

import ast
import re
import sys
from collections import ChainMap
from collections.abc import Iterator
from typing import Any, Literal

from jaxdoctor.compat import messages
from jaxdoctor.families.tracer_leak.facts import Access, ForeignMutation, NumpyroModuleArrays, OwningTrace
from jaxdoctor.runtime import values
from jaxdoctor.runtime.crash import Call, Crash
from jaxdoctor.runtime.observer import Observer, ObserverContext
from jaxdoctor.source import names, syntax

_REFUSALS: dict[str, Literal["nnx", "linen"]] = {"TraceContextError": "nnx", "JaxTransformError": "linen"}
_LEAKY_NUMPYRO = re.compile(r"0\.(19|20)\.")
_TAKE_MODULES = ("numpyro.contrib.module.random_nnx_module", "numpyro.contrib.module.nnx_module")


class ModuleErrors(Observer):
    def facts(self, context: ObserverContext) -> Iterator[object]:
        for crash in context.crashes:
            for kind in crash.kinds & _REFUSALS.keys():
                yield from _foreign_mutation(crash, _REFUSALS[kind])
            if "ValueError" in crash.kinds and messages.NNX_OUTER_MODULE in crash.text:
                yield from _foreign_mutation(crash, "nnx")  # a closed-over module was given to an inner transformation
            if "TypeError" in crash.kinds and messages.LINEN_BOUND_MODULE in crash.text:
                yield from _foreign_mutation(crash, "linen")  # a bound module was given as the function to transform
            if "UnexpectedTracerError" in crash.kinds:
                yield from _numpyro_module_arrays(crash, context)


def _foreign_mutation(crash: Crash, library: Literal["nnx", "linen"]) -> Iterator[ForeignMutation]:
    last_user = len(crash.calls) - len(crash.tail)
    around = [found for found in crash.transformations if found[0] < last_user] or crash.transformations
    if around:
        index, name = around[-1]
        function = next((call.site for call in crash.calls[index:] if call.is_user), None)
        refused = next((call.locals["self"] for call in reversed(crash.tail) if "self" in call.locals), None)
        is_variable = values.is_instance(refused, "flax.nnx", "Variable")
        what = f"`{type(refused).__name__}`" if is_variable else "state"
        modules = frozenset(module for call in crash.calls[index:] if call.is_user for module in _outer_modules(call))
        yield ForeignMutation(
            library, what, crash.stack, OwningTrace(name, crash.stack_above(index), function), modules
        )


def _outer_modules(call: Call) -> Iterator[str]:
    code, scope = call.frame.f_code, values.scope_of(call.frame)
    for name in (*code.co_freevars, *code.co_names):
        if any(values.is_instance(scope.get(name), "flax.nnx", base) for base in ("Pytree", "Object")):
            yield name


def _numpyro_module_arrays(crash: Crash, context: ObserverContext) -> Iterator[NumpyroModuleArrays]:
    version = getattr(sys.modules.get("numpyro"), "__version__", "")
    if not _LEAKY_NUMPYRO.match(version):
        return
    scope = ChainMap(*(dict(values.scope_of(call.frame)) for call in reversed(crash.calls) if call.is_user))
    for document in context.program.documents(containing="nnx_module"):
        for node in document.nodes:
            if isinstance(node, ast.Call) and names.qualified(node.func) in _TAKE_MODULES:
                given = syntax.argument(node, 1, "nn_module")
                if given and (arrays := tuple(_plain_arrays(values.evaluate(given, scope)))):
                    yield NumpyroModuleArrays(version, syntax.head(node), arrays)


def _plain_arrays(module: Any) -> Iterator[Access]:
    if values.is_instance(module, "flax.nnx", "Module"):
        for _, part in sys.modules["flax.nnx"].iter_graph(module):
            for name, value in (
                values.attributes(part).items() if values.is_instance(part, "flax.nnx", "Module") else ()
            ):
                if values.array_type(value) is not None:
                    yield Access("attribute", name, type(part).__name__)
