"""Runs a script, or a notebook where there is no ipykernel, in a worker process."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from jaxdoctor.frontends.check import outcome
from jaxdoctor.frontends.check.inputs import Notebook, Script
from jaxdoctor.frontends.check.outcome import CheckOutcome, TrialChoice


def run(file: Script | Notebook, trial: TrialChoice) -> Iterator[CheckOutcome]:
    """An outcome for the script or for each cell, until the worker dies."""
    cells = [cell.source for cell in file.cells] if isinstance(file, Notebook) else None
    command = [sys.executable, "-P", "-m", f"{__package__}.worker"]
    folder = None if cells is None else os.path.dirname(file.path)
    with tempfile.TemporaryFile() as job, tempfile.TemporaryFile() as log:
        job.write(json.dumps({"path": file.path, "cells": cells, "trial": trial}).encode())
        job.seek(0)
        with subprocess.Popen(command, cwd=folder, stdin=job, stdout=subprocess.PIPE, stderr=log) as worker:
            try:
                for count in [None] if cells is None else range(1, len(cells) + 1):
                    if not (worker.stdout and (line := worker.stdout.readline())):
                        status = worker.wait()
                        log.seek(0)
                        yield outcome.died(count, status, log.read())
                        return
                    yield CheckOutcome.from_json(json.loads(line))
                worker.wait()  # as Python would, it joins the script's threads and runs its exit handlers
            finally:
                worker.kill()
