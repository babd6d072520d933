"""Runs the statements that the watched cell depends on, and then the cell, in this process."""

from __future__ import annotations
import __future__

import ast
import asyncio
import builtins
import inspect
import linecache
import pickle
import signal
import sys
import traceback
from dataclasses import replace
from typing import Any

from jaxdoctor import diagnosis
from jaxdoctor.observe import internals
from jaxdoctor.observe.hooks import Hooks
from jaxdoctor.observe.watch import Watch
from jaxdoctor.report import Origin
from jaxdoctor.source import footprint, parsing
from jaxdoctor.source.dependencies import Dependencies, Step
from jaxdoctor.source.document import Document
from jaxdoctor.trial.child import confinement, environment, native, pacing
from jaxdoctor.trial.child.run import Error, Line, Outcome, Run
from jaxdoctor.trial.directories import Directories
from jaxdoctor.trial.job import Job, Replica
from jaxdoctor.trial.oracles import assignment
from jaxdoctor.trial.oracles.draws import DrawLog
from jaxdoctor.trial.oracles.gradients import SlopeLog
from jaxdoctor.trial.oracles.state import StateLog
from jaxdoctor.trial.oracles.uncompiled import Uncompiled


class _OutOfTime(BaseException):
    pass


class Replay:
    def __init__(self, job: Job, run: Run) -> None:
        self._job, self._run = job, run
        self._program = Replica(job, run.texts)
        self._graph = Dependencies(self._program.watched, job.data)
        self._outcome = Outcome()
        self._error: BaseException | None = None
        self._flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self._trees: dict[Document, ast.Module] = {}
        self._namespace = environment.enter(job, self._program, self._instrumented)
        self._directories = Directories(job.moves)
        self._uncompiled = Uncompiled(run.jitter) if run.uncompiled else None
        self._pacing = pacing.Pacing(run.cuts, self._is_traced)
        self._state = StateLog(self._is_traced)
        self._draws = DrawLog(self._line) if run.draws else None
        self._slopes = SlopeLog() if run.slopes else None
        vars(builtins).update({pacing.HOOK: self._pacing.pace, "display": self._state.show, "print": self._state.show})
        Hooks().on_import("keras", self._pacing.shorten_keras)

    def outcome(self, seconds: float, too_slow: str) -> Outcome:
        watch = Watch(self._namespace, self._program, self._program.watched, thorough=True)
        if not self._run.uncompiled:
            watch.start()
        try:
            _set_alarm(seconds)
            repeatable = self._run_steps()
            _set_alarm(0)
        except _OutOfTime:
            self._note(stopped=too_slow)
            repeatable = None
        watch.stop()
        if not self._run.uncompiled:
            evidence = watch.evidence(self._error)
            starts = (self._line(t.stack[0].filename, t.stack[0].line) for t in evidence.traces if t.stack)
            findings = diagnosis.diagnose(evidence, self._program, self._program.watched).findings
            self._note(findings=findings, traced=frozenset(filter(None, starts)))
        modules = {name: vars(sys.modules[name]) for name in self._job.modules if name in sys.modules}
        self._note(
            state=self._state.capture(self._namespace, modules) if self._outcome.is_whole else {},
            cuts=dict(self._pacing.cuts),
            shortened=bool(self._pacing.cuts) or self._pacing.shortened_fit,
            slopes=tuple(self._slopes.slopes) if self._slopes else (),
        )
        if self._draws:
            if repeatable and self._outcome.is_whole and self._draws.begin_again():
                self._execute(repeatable)
            self._note(draws=self._draws.finish())
        return self._outcome

    def _run_steps(self) -> Step | None:
        """Returns the last step that drew random numbers."""
        plan = self._graph.plan(lambda name, _: name in self._run.supplied, self._run.keep)
        abandoned: set[Document] = set()
        drew = None
        for step in plan.steps:
            is_watched = step.document is self._program.watched
            if is_watched:
                self._note(reached=step.node.lineno)
            if step not in plan.skipped and step.document not in abandoned and not self._is_needless(step):
                error = self._execute(step)
                drew = step if self._draws and self._draws.has_grown() else drew
                if error is not None and confinement.is_refusal(error):
                    self._note(refused=self._outcome.refused or self._describe(error, step).message)
                elif error is not None and is_watched:
                    self._error = error
                    self._note(error=self._describe(error, step))
                    break
                elif error is not None:
                    earlier = {step.document.origin: self._describe(error, step), **self._outcome.earlier_errors}
                    self._note(earlier_errors=earlier)
                    abandoned |= {step.document} if step.document.failed else set()
            for name in plan.loads[step]:
                self._namespace[name] = pickle.loads(self._job.values[name])
        return drew

    def _is_needless(self, step: Step) -> bool:
        """A save or a plot is not repeated, unless the fault shows in it."""
        called = footprint.discarded_call(step.node)
        is_plot = footprint.is_display(step.node) and "." in called and not step.runs_user_code
        return (is_plot or footprint.is_effect(step.node)) and not any(map(step.holds, self._run.keep))

    def _execute(self, step: Step) -> BaseException | None:
        document = step.document
        self._directories.follow(step.node)
        if document not in self._trees:
            self._trees[document] = self._instrumented(document)
        node = self._trees[document].body[document.tree.body.index(step.node)]
        source = ast.Expression(node.value) if isinstance(node, ast.Expr) else ast.Module([node], [])
        try:
            code = compile(
                source, document.filename, "eval" if isinstance(node, ast.Expr) else "exec", self._flags, True
            )
            self._flags |= code.co_flags & __future__.annotations.compiler_flag
            result = eval(code, self._namespace)
            if code.co_flags & inspect.CO_COROUTINE:
                result = asyncio.run(result)
            if result is not None:
                self._state.keep(result)
        except SystemExit:
            return None
        except Exception as error:
            if isinstance(error, MemoryError) or "RESOURCE_EXHAUSTED" in str(error):
                raise MemoryError from error
            return error
        return None

    def _instrumented(self, document: Document) -> ast.Module:
        """A tree of its own, with the user's positions."""
        tree = parsing.parse(document.text, cell=document.path is None) or ast.Module([], [])
        pacing.PacedLoops(str(document.origin)).visit(tree)
        if self._run.uncompiled:
            assignment.FunctionalUpdates().visit(tree)
        native.guard(tree, self._job)
        linecache.cache[document.filename] = (0, None, [f"{line}\n" for line in document.lines], document.filename)
        return ast.fix_missing_locations(tree)

    def _is_traced(self) -> bool:
        return internals.is_tracing() or bool(self._uncompiled and self._uncompiled.depth)

    def _describe(self, error: BaseException, step: Step) -> Error:
        lines = (self._line(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__))
        message = str(error).strip().partition("\n")[0][:160]
        return Error(
            type(error).__name__, message, (step.document.origin, step.node.lineno), tuple(filter(None, lines))
        )

    def _line(self, filename: str, line: int) -> Line | None:
        origins: dict[str, Origin] = {document.filename: document.origin for document in self._trees}
        origins |= {path: (None, path) for path in self._job.modules.values()}
        return (origins[filename], line) if filename in origins else None

    def _note(self, **changes: Any) -> None:
        self._outcome = replace(self._outcome, **changes)


def _set_alarm(seconds: float) -> None:
    def ring(*_: object) -> None:
        raise _OutOfTime

    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, ring)
        signal.setitimer(signal.ITIMER_REAL, seconds)
