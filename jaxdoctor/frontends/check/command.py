"""Checks each file in turn, and prints the results."""

from __future__ import annotations

import importlib.util
import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from jaxdoctor.frontends import files, patching
from jaxdoctor.frontends.check import changes, in_process, inputs
from jaxdoctor.frontends.check.inputs import Notebook, Script
from jaxdoctor.frontends.check.outcome import CheckOutcome, CodeFailure, TrialChoice, merged
from jaxdoctor.render import layout, text
from jaxdoctor.render.blocks import Block, Piece, Section, sanitized
from jaxdoctor.render.excerpts import place
from jaxdoctor.report import Report
from jaxdoctor.wording import listed

CLEAN, FINDINGS, BAD_INPUT = 0, 1, 2


@dataclass(frozen=True)
class CheckOptions:
    json: bool = False
    diff: bool = False
    fix: bool = False
    trial: TrialChoice = "yes"


def check(names: Sequence[str], options: CheckOptions) -> int:
    """Returns the exit status. A bad file does not keep the others from being checked."""
    status, reports = CLEAN, []
    for name in dict.fromkeys(names):
        try:
            file = inputs.read(name)
            outcome = _run(name, file, options.trial)
            reports.append({"file": name, **outcome.to_json()})
            status = max(status, CLEAN if outcome.is_clean else FINDINGS)
            _present(name, file, outcome, options)
        except (inputs.BadInput, files.FileError) as error:
            _say(f"{name}: {error}")
            status = BAD_INPUT
    if options.json:
        print(json.dumps(reports, indent=2))
    return status


def _run(name: str, file: Script | Notebook, trial: TrialChoice) -> CheckOutcome:
    outcomes: list[CheckOutcome] = []
    total = len(file.cells) if isinstance(file, Notebook) else 0

    def progress() -> Text:
        return Text(sanitized(f"{name}: cell {min(len(outcomes) + 1, total)} of {total}" if total else name))

    with Console(stderr=True, quiet=not sys.stderr.isatty()).status(progress()) as status:
        for outcome in _outcomes(file, trial):
            outcomes.append(outcome)
            status.update(progress())
    return merged(outcomes)


def _outcomes(file: Script | Notebook, trial: TrialChoice) -> Iterator[CheckOutcome]:
    if isinstance(file, Notebook) and all(map(importlib.util.find_spec, ("ipykernel", "jupyter_client"))):
        from jaxdoctor.frontends.check import in_kernel

        return in_kernel.run(file, trial)
    return in_process.run(file, trial)


def _present(name: str, file: Script | Notebook, outcome: CheckOutcome, options: CheckOptions) -> None:
    report = outcome.report
    if options.diff:
        _print_diff(file, report)
        for failure in outcome.failures:
            _say(f"{name}: {_heading(failure)}")
        _say(f"{name}: {layout.summary(report).removeprefix('jaxdoctor: ')}")
    elif not options.json:
        fixable = not options.fix and patching.combined(report)[0] is not None
        sections = layout.sections(report, "`--fix` applies the verified patches" if fixable else "")
        title = Section((Piece(sanitized(name), "strong"),))
        print(text.coloured([title, *map(_section, outcome.failures), *sections]), end="\n\n", flush=True)
    if options.fix:
        _fix(file, report)


def _print_diff(file: Script | Notebook, report: Report) -> None:
    """Each patch against the unpatched text, under a line that `patch` skips."""
    for number, patch in enumerate(report.patches, 1):
        print(sanitized(f"# patch {number}, {patch.status}: {patch.title}"), flush=True)
        sys.stdout.buffer.writelines(changes.unified_diff(file, report, patch))


def _fix(file: Script | Notebook, report: Report) -> None:
    patch, skipped = patching.combined(report)
    for reason in skipped:
        _say(reason)
    if patch:
        files.write_all(written := changes.changes(file, report, patch))
        _say(f"applied {patch.title} to {listed([place(report, (None, change.path)) for change in written])}")
    elif report.findings:
        _say(f"{place(report, (None, file.path))}: no error or warning has a verified patch, so nothing was changed")


def _section(failure: CodeFailure) -> Section:
    lines = tuple((Piece(sanitized(line)),) for line in failure.text.strip("\n").split("\n"))
    return Section((Piece(sanitized(_heading(failure)), "error"),), (Block(lines, aligned=True, joined=True),))


def _heading(failure: CodeFailure) -> str:
    return f"{'the script' if failure.cell is None else f'In [{failure.cell}]'} failed: {failure.kind}"


def _say(line: str) -> None:
    print(sanitized(f"jaxdoctor: {line}"), file=sys.stderr)
