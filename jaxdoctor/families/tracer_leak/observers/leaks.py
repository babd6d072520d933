"""Finds tracers that outlived their trace, and what holds them."""

from __future__ import annotations

import itertools
import os
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any
from weakref import WeakKeyDictionary

from jaxdoctor.compat import libraries
from jaxdoctor.compat.jax_objects import trace_of
from jaxdoctor.families.tracer_leak.facts import Access, ForeignMutation, Holder, Leak, OwningTrace
from jaxdoctor.families.tracer_leak.observers import tracers
from jaxdoctor.families.tracer_leak.observers.holders import TracerSearch
from jaxdoctor.runtime import frames, values
from jaxdoctor.runtime.observer import Observer, ObserverContext, Unobserved
from jaxdoctor.runtime.tracing import OpenTrace, TraceSite
from jaxdoctor.transforms import EAGER, kind_of

# Objects to look at: after any cell, after one whose traces are still alive, and after an error about a tracer.
_QUICK, _THOROUGH, _EXHAUSTIVE = 2_000, 20_000, 300_000
_MOST_LEAKS = 400
_LINEN_SCOPE = os.path.join("flax", "core", "scope.py")
_VARIABLE = re.compile(r"(?<![\w.])\w+")
_IPYTHONS_OWN = re.compile(r"_+\d*|_i+\d*|_[iod]h|In|Out|exit|quit|get_ipython|__\w+__")


class Leaks(Observer):
    def reset(self) -> None:
        self._sites: WeakKeyDictionary[Any, TraceSite] = WeakKeyDictionary()

    def opened(self, trace: OpenTrace) -> None:
        if trace.site is not None:
            self._sites[trace.jax_trace] = trace.site

    def facts(self, context: ObserverContext) -> Iterator[object]:
        if "jax" not in sys.modules or (not context.finished and self.tracing.open_traces()):
            return
        in_use = {id(trace.jax_trace) for trace in self.tracing.open_traces()}
        # Tracers on the stack of a failed trace did not escape it.
        in_use = in_use.union(*map(tracers.traces_open_at, context.crashes))
        about_tracer = [crash for crash in context.crashes if re.search("(?i)trace[rd]", f"{crash.kinds}{crash.text}")]
        named = [tracer for crash in about_tracer for tracer in tracers.named_by(crash)]
        culprits = {id(dead): dead for tracer in named if (dead := _dead_layer(tracer, in_use)) is not None}
        # `f"{tracer:.2f}"` fails in no frame of JAX's.
        blames_any = bool(about_tracer) and not named and not in_use
        walk = (
            TracerSearch(_EXHAUSTIVE, ["numpyro"])
            if culprits
            else TracerSearch(_THOROUGH if self._sites or blames_any else _QUICK)
        )
        namespace = {
            name: value for name, value in dict(context.namespace).items() if not _IPYTHONS_OWN.fullmatch(name)
        }
        # What the cell does not name may hold older leaks, which have nothing to do with its error.
        further = (
            (pair for roots in _other_roots(context, namespace) for pair in walk.tracers(roots)) if culprits else ()
        )
        related = (pair for pair in further if self._is_related(pair[1], culprits.values()))
        held = itertools.chain(walk.tracers(_mentioned(context, namespace)), related)
        unplaced, count = dict(culprits), 0
        for holder, tracer in held:
            if (dead := _dead_layer(tracer, in_use)) is not None and (count < _MOST_LEAKS or id(dead) in culprits):
                count += 1
                if unplaced.pop(id(dead), None) is not None and not unplaced:  # all that the error is about are found
                    walk.budget = min(walk.budget, _QUICK // 2)
                yield self._fact(context, dead, holder, raised=blames_any or id(dead) in culprits)
        if any("UnexpectedTracerError" in crash.kinds for crash in context.crashes):
            yield from (self._fact(context, tracer, None, raised=True) for tracer in unplaced.values())
        if walk.budget <= 0 and self._sites and not count:
            yield Unobserved("the cell's objects are too many to search them all for a leaked tracer")

    def _is_related(self, tracer: Any, culprits: Iterable[Any]) -> bool:
        """It leaked in this run, or from the trace or the line of a tracer that the error is about."""
        return any(
            trace_of(layer) in self._sites
            or trace_of(layer) is trace_of(culprit)
            or _made_at(layer) == _made_at(culprit)
            for culprit in culprits
            for layer in tracers.layers(tracer)
        )

    def _fact(
        self, context: ObserverContext, tracer: Any, holder: Holder | None, raised: bool
    ) -> Leak | ForeignMutation:
        made = tracers.creation(tracer)
        below = [code for code, _ in itertools.takewhile(lambda entry: not frames.is_user(entry[0]), made)]
        owners = (frames.library_of(code.co_filename) for code in reversed(below))
        library = next((name for name in owners if name not in (None, "jax")), None)
        created_at = frames.stack_of(made)
        # What a global holds has outlived the outermost of its traces.
        is_global = holder is not None and holder.steps[0].kind == "global"
        origin = self._origin(context, [*tracers.layers(tracer)][-1] if is_global else tracer)
        # Made by a scope that was open before the trace, and not by one that `apply` or `init` opens.
        in_scope = [code.co_name for code in below if code.co_filename.endswith(_LINEN_SCOPE)]
        is_linens = bool(in_scope) and libraries.LINEN_OPEN_SCOPE.name not in in_scope
        created_at = tuple(site for site in created_at if site not in origin.started_at)
        if raised and is_linens and created_at:
            return ForeignMutation("linen", "parameter", created_at, origin)
        return Leak(values.array_type(tracer), holder, origin, created_at, raised, library)

    def _origin(self, context: ObserverContext, tracer: Any) -> OwningTrace:
        if site := self._sites.get(trace_of(tracer)):
            guess = None if site.function else tracers.origin(tracer).function
            return OwningTrace(site.transformation, site.stack, site.function or guess)
        origin = tracers.origin(tracer)
        # Only a site's first traces are remembered, and a loop overwrites what those leaked.
        is_vmap = origin.transformation == "jax.vmap"
        alike = [
            trace
            for trace in context.traces
            if kind_of(trace.transformation) in EAGER and (trace.transformation == "jax.vmap") == is_vmap
        ]
        if kind_of(origin.transformation) in EAGER and len(alike) == 1 and alike[0].count > 1:
            return OwningTrace(alike[0].transformation, alike[0].stack, alike[0].function)
        return origin


def _dead_layer(tracer: Any, in_use: set[int]) -> Any:
    return next((layer for layer in tracers.layers(tracer) if id(trace_of(layer)) not in in_use), None)


def _made_at(tracer: Any) -> object:
    """Empty for all the tracers of an eager derivative, which so count as alike."""
    return frames.stack_of(tracers.creation(tracer))[-1:]


def _mentioned(context: ObserverContext, namespace: dict[str, Any]) -> list[tuple[Access, Any]]:
    """Through their code, the names in the cell lead to all that it uses."""
    words = dict.fromkeys(_VARIABLE.findall(context.cell.text)) if context.cell else namespace
    return [(Access("global", name), namespace[name]) for name in words if name in namespace]


def _other_roots(context: ObserverContext, namespace: dict[str, Any]) -> Iterator[list[tuple[Access, Any]]]:
    """In groups, those that give the clearest paths first."""
    yield [(Access("global", name), value) for name, value in namespace.items()]
    calls = [call for crash in context.crashes for call in crash.calls if call.is_user and call.name != "<module>"]
    yield [(Access("local", name, call.name), value) for call in calls for name, value in call.locals.items()]
    yield [
        (Access("global", name), value)
        for call in calls
        for name, value in list(call.frame.f_globals.items())
        if call.frame.f_globals is not context.namespace and not _IPYTHONS_OWN.fullmatch(name)
    ]
