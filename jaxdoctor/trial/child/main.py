"""The child's entry point. It runs none of the user's code itself: each run is a process of its own."""

from __future__ import annotations

import gc
import importlib
import json
import multiprocessing
import os
import pickle
import sys
import time
from contextlib import suppress

from jaxdoctor import family
from jaxdoctor.rules import catalog
from jaxdoctor.runtime.watch import Watch
from jaxdoctor.source.program import Program
from jaxdoctor.trial import landlock
from jaxdoctor.trial.child import bounds
from jaxdoctor.trial.job import Job


def main(scratch: str) -> None:
    started = time.monotonic()
    bounds.die_with_parent()
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    os.dup(0)  # the sweeper waits for this pipe to close, so each run that is forked holds it too

    def send(line: str = "") -> None:
        try:
            print(line, file=channel, flush=True)
        except OSError:  # the kernel has gone; on Windows `os.getppid()` would not tell
            raise SystemExit from None

    with open(os.path.join(scratch, "job"), "rb") as stream:
        job: Job = pickle.load(stream)
    if job.landlock:
        landlock.restrict(scratch)  # before any import starts a thread, which it would not cover
    _import_ahead(job)
    from jaxdoctor.trial.child.runner import Runner
    from jaxdoctor.trial.child.scheduler import TrialScheduler

    gc.freeze()  # spares each run from copying these pages, and its leak search from walking them
    runner = Runner(job, scratch, started + job.limits.seconds, heartbeat=send)
    with suppress(SystemExit):
        TrialScheduler(job, runner, lambda message: send(json.dumps(message))).run()
    for run in multiprocessing.active_children():
        run.kill()
    os._exit(0)  # tearing down JAX takes longer than a run


def _import_ahead(job: Job) -> None:
    sys.path[:0] = [folder for folder in job.library_folders if folder not in sys.path]
    sys.path += [entry for entry in job.path if entry not in sys.path and entry != job.directory]
    for name in ("jax", *job.libraries):
        with suppress(Exception):  # the run that needs it will meet the error, and report it
            importlib.import_module(name)
    for package in job.families:
        family.register(package)
    for name in catalog.rule_names():
        with suppress(Exception):
            catalog.load(name)
    Watch({}, Program())
