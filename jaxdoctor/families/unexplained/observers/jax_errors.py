"""Reads the arrays on the user's line that any JAX error came from."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxdoctor.families.unexplained.facts import JaxError
from jaxdoctor.runtime import values
from jaxdoctor.runtime.observer import Observer, ObserverContext
from jaxdoctor.source import syntax


class JaxErrors(Observer):
    def facts(self, context: ObserverContext) -> Iterator[JaxError]:
        crash = next((each for each in context.crashes if each.tail and each.tail[-1].library == "jax"), None)
        if crash is None or len(crash.tail) == len(crash.calls) or "ImportError" in crash.kinds:
            return
        index = len(crash.calls) - len(crash.tail) - 1
        call = crash.calls[index]
        node, scope = context.program.node(call.site), values.scope_of(call.frame)
        read = (each for each in ast.walk(node) if isinstance(getattr(each, "ctx", None), ast.Load)) if node else ()
        ordered = sorted(read, key=lambda each: syntax.span(each).start)
        types = {syntax.brief(each): values.array_type(values.evaluate(each, scope)) for each in ordered}
        arrays = tuple((text, str(kind)) for text, kind in types.items() if kind)
        yield JaxError(arrays, sum(start < index for start, _ in crash.transformations))
