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
        crash = next((found for found in context.crashes if found.tail and found.tail[-1].library == "jax"), None)
        if crash is None or len(crash.tail) == len(crash.calls) or "ImportError" in crash.kinds:
            return
        index = len(crash.calls) - len(crash.tail) - 1
        call = crash.calls[index]
        node, scope = context.program.node(call.site), values.scope_of(call.frame)
        read = (part for part in ast.walk(node) if isinstance(getattr(part, "ctx", None), ast.Load)) if node else ()
        ordered = sorted(read, key=lambda part: syntax.span(part).start)
        types = {syntax.brief(part): values.array_type(values.evaluate(part, scope)) for part in ordered}
        arrays = tuple((text, str(kind)) for text, kind in types.items() if kind)
        yield JaxError(arrays, sum(start < index for start, _ in crash.transformations))
