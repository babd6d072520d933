"""The child's entry point. It runs none of the user's code itself: each run is a process of its own."""

from __future__ import annotations

import gc
import importlib
import json
import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import time
from contextlib import suppress

from jaxdoctor.observe.watch import Watch
from jaxdoctor.rules import catalog
from jaxdoctor.source.program import Program
from jaxdoctor.trial import landlock
from jaxdoctor.trial.child import confinement
from jaxdoctor.trial.job import Job


def main(scratch: str) -> None:
    started = time.monotonic()
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    confinement.die_with_parent(signal.SIGTERM)
    if landlock.version():
        landlock.restrict(scratch)  # before any import starts a thread, which it would not cover
    with open(os.path.join(scratch, "job"), "rb") as stream:
        job: Job = pickle.load(stream)
    try:
        _import_ahead(job)
        from jaxdoctor.trial.child.inquiry import Inquiry
        from jaxdoctor.trial.child.runner import Runner

        gc.freeze()  # spares each run from copying these pages, and its leak search from walking them
        runner = Runner(job, scratch, started + job.limits.seconds)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the runner looks for the kernel, never halfway through a fork
        Inquiry(job, runner, lambda message: print(json.dumps(message), file=channel, flush=True)).conduct()
    except (SystemExit, BrokenPipeError):  # the kernel is gone, and cannot tidy up
        _tidy_up(scratch)
    os._exit(0)  # tearing down JAX takes longer than a run


def _tidy_up(scratch: str) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    for run in multiprocessing.active_children():  # or one could still write there
        run.kill()
        run.join()
    shutil.rmtree(scratch, ignore_errors=True)


def _import_ahead(job: Job) -> None:
    sys.path += [entry for entry in job.path if entry not in sys.path and entry != job.directory]
    for name in ("jax", *job.libraries):
        with suppress(Exception):  # the run that needs it will meet the error, and report it
            importlib.import_module(name)
    for name in catalog.rule_names():
        with suppress(Exception):
            catalog.load(name)
    Watch({}, Program())
