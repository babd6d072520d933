"""Gives each run a fresh, confined process."""

from __future__ import annotations

import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import NamedTuple

from jaxdoctor import debug
from jaxdoctor.runtime import internals
from jaxdoctor.trial.child import bounds, confinement
from jaxdoctor.trial.child.replay import Replay
from jaxdoctor.trial.child.run import Outcome, RunSpec
from jaxdoctor.trial.child.workspace import Workspace
from jaxdoctor.trial.job import Job

_SHARE_OF_TIME_LEFT = 2 / 3  # for one run, so that one that hangs leaves time for the others
_REFERENCE_SHARE = 0.5
_GRACE = 0.1  # of its time, for a run to report how far it got


class _Started(NamedTuple):
    process: BaseProcess
    receiver: Connection
    deadline: float


class Runner:
    def __init__(self, job: Job, scratch: str, deadline: float, heartbeat: Callable[[], None]) -> None:
        """`heartbeat` is called while a run is awaited, and raises SystemExit once the kernel has gone."""
        self._job, self._scratch, self._deadline = job, scratch, deadline
        self._memory = job.limits.memory or bounds.free_memory() // 2
        self._heartbeat = heartbeat
        self._done: list[tuple[RunSpec, Outcome]] = []
        # A fork starts with the libraries imported, but hangs at its first compile if a backend had started.
        can_fork = sys.platform == "linux" and not internals.has_backend()
        self._context = multiprocessing.get_context("fork") if can_fork else multiprocessing.get_context("spawn")

    def outcome(self, run: RunSpec) -> Outcome:
        outcome = self._known(run)
        if outcome is None:
            outcome = self._collect(self._start(run, self._memory), self._memory)
            self._done.append((run, outcome))
        return outcome

    def together(self, runs: Iterable[RunSpec]) -> None:
        """Makes runs side by side, ahead of being asked. They share the memory; one that is short of it is left."""
        wanted = [run for run in runs if self._known(run) is None]
        if len(wanted) > 1 and (os.cpu_count() or 1) > 1:
            share = self._memory // len(wanted)
            for run, started in [(run, self._start(run, share)) for run in wanted]:
                if (outcome := self._collect(started, share)).stopped != _out_of_memory(share):
                    self._done.append((run, outcome))

    def _known(self, run: RunSpec) -> Outcome | None:
        return next((outcome for earlier, outcome in self._done if earlier == run), None)

    def _start(self, run: RunSpec, memory: int) -> _Started:
        seconds = (self._deadline - time.monotonic()) * (_REFERENCE_SHARE if run.uncompiled else _SHARE_OF_TIME_LEFT)
        receiver, sender = self._context.Pipe(duplex=False)
        process = self._context.Process(target=_serve, args=(self._job, run, self._scratch, seconds, memory, sender))
        process.start()
        sender.close()
        return _Started(process, receiver, time.monotonic() + seconds * (1 + _GRACE))

    def _collect(self, started: _Started, memory: int) -> Outcome:
        try:
            while not started.receiver.poll(0.2):
                self._heartbeat()
                if time.monotonic() > started.deadline:
                    return Outcome(stopped=_out_of_time(self._job))
            outcome: Outcome = started.receiver.recv()
            return outcome
        except (EOFError, OSError):
            started.process.join(1)
            if started.process.exitcode == bounds.OUT_OF_MEMORY:
                return Outcome(stopped=_out_of_memory(memory))
            return Outcome(stopped=f"the replay crashed with exit status {started.process.exitcode}")
        finally:
            started.process.kill()
            started.receiver.close()


def _serve(job: Job, run: RunSpec, scratch: str, seconds: float, memory: int, sender: Connection) -> None:
    bounds.die_with_parent()
    bounds.bound(memory)
    quiet = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(quiet, descriptor)
    try:
        workspace = Workspace(scratch)
        workspace.chdir(job.directory)
        replay = Replay(job, run)
        confinement.confine(workspace)
        outcome = replay.outcome(seconds, _out_of_time(job))
        sender.send(replace(outcome, refused=next(iter(confinement.refusals()), outcome.refused)))
    except MemoryError:
        sender.send(Outcome(stopped=_out_of_memory(memory)))
    except BaseException as error:
        sender.send(Outcome(stopped=f"the trial itself failed: {debug.described(error)}"))
    os._exit(0)


def _out_of_time(job: Job) -> str:
    return f"the replay was too slow for the limit of {job.limits.seconds:g} s"


def _out_of_memory(memory: int) -> str:
    return f"the replay needed more than the limit of {memory / 2**20:.0f} MB"
