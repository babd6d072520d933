"""What one kind of run installs to measure the user's code, and what that has measured."""

from __future__ import annotations

import ast
import builtins
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import jax

from jaxdoctor.runtime import internals
from jaxdoctor.runtime.hooks import Hooks
from jaxdoctor.source import parsing
from jaxdoctor.source.document import Document
from jaxdoctor.trial.child import pacing
from jaxdoctor.trial.child.run import Line, RunSpec
from jaxdoctor.trial.oracles import assignment, changes, clock, coverage, pinning
from jaxdoctor.trial.oracles.calls import CallCheck, CallLog
from jaxdoctor.trial.oracles.draws import DrawLog
from jaxdoctor.trial.oracles.gradients import SlopeLog
from jaxdoctor.trial.oracles.results import ResultLog
from jaxdoctor.trial.oracles.routing import Router
from jaxdoctor.trial.oracles.state import Reader, State

# Shares of a run's time: to record calls, and then to compare a sample of them, or all.
_RECORDING_SHARE, _SAMPLING_SHARE, _EXHAUSTIVE_SHARE = 0.6, 0.1, 0.35


class Probes:
    def __init__(self, run: RunSpec, line: Callable[[str, int], Line | None]) -> None:
        self._run = run
        self._is_comparing_calls = False
        self.results = ResultLog(self._is_traced, is_on=run.mode in ("compiled", "uncompiled") and not run.slopes)
        self.pacing = pacing.Pacing(run.cuts, self._is_traced)
        self.draws = DrawLog(line) if run.draws == "logged" else None
        self._router = None if run.mode == "watched" else Router(self.results.returned, run.jitter)
        self._coverage = coverage.Coverage(self._router.expect_uncompiled if self._router else lambda: None)
        self._slopes = SlopeLog(run.is_exhaustive, self._router.compiled) if run.slopes and self._router else None
        self._calls = CallLog() if run.mode == "calls" else None
        if self._router:
            clock.make_steady()
            if run.uncompiled:
                self._router.uncompile(run.route)
        if run.draws == "pinned":
            pinning.pin_draws(self._is_traced)
        Hooks().on_import("keras", self.pacing.shorten_keras)
        hooks = {
            "print": self.results.print,
            "display": self.results.print,
            pacing.HOOK: self.pacing.pace,
            coverage.ENTRY_HOOK: self._coverage.enter,
            coverage.CONDITION_HOOK: self._coverage.condition,
            changes.CALL_HOOK: self._calls.call if self._calls else None,
        }
        vars(builtins).update(hooks)

    def start(self, seconds: float) -> float:
        """Returns how many of the run's seconds the user's code may take."""
        self._seconds = seconds
        if self._run.is_patient or self._calls:
            self.pacing.be_patient(seconds)
        if self._calls:
            self._calls.deadline = time.monotonic() + seconds * _RECORDING_SHARE
        return seconds * (_RECORDING_SHARE if self._calls else 1)

    def instrument(self, tree: ast.Module, document: Document) -> None:
        pairs: list[changes.Pair] = []
        if (text := self._run.original.get(document.origin)) and (
            original := parsing.parse(text, cell=not document.path)
        ):
            pairs = changes.changed_functions(original, tree) or []
        pacing.PacedLoops(str(document.origin)).visit(tree)
        for uncompiled in [tree] if self._run.uncompiled else [old for old, _ in pairs]:
            coverage.mark_conditions(uncompiled)
            assignment.FunctionalUpdates().visit(uncompiled)
        for old, new in pairs:
            changes.pair_bodies(old, new)
        coverage.mark_entries(tree, self._run.involved)

    def measurements(self, variables: Callable[[], Mapping[str, Any]], is_whole: bool) -> dict[str, Any]:
        """As fields of an Outcome."""
        if self._router:
            with suppress(Exception):  # a callback that raised has ended the run already
                jax.effects_barrier()
        return {
            "cuts": dict(self.pacing.cuts),
            "iterations": dict(self.pacing.iterations),
            "shortened": bool(self.pacing.cuts) or self.pacing.shortened_fit,
            "results": self.results.finish(variables(), self._run.results),
            "calls": self._compare_calls(variables) if is_whole else None,
            "route": frozenset(self._coverage.route),
            "conditions": frozenset(self._coverage.outcomes),
            "slopes": tuple(self._slopes.slopes) if self._slopes else (),
        }

    def _compare_calls(self, variables: Callable[[], Mapping[str, Any]]) -> CallCheck | None:
        def outside() -> State:
            return Reader().read({**variables(), "prints": self.results.prints})

        if not (self._calls and self._router):
            return None
        self._is_comparing_calls = True
        self._router.uncompile(self._run.route)
        share = _EXHAUSTIVE_SHARE if self._run.is_exhaustive else _SAMPLING_SHARE
        return self._calls.check(self._seconds * share, outside)

    def _is_traced(self) -> bool:
        return internals.is_tracing() or self._is_comparing_calls or bool(self._router and self._router.nesting.depth)
