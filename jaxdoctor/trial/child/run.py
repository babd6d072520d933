"""One replay of the user's code: what is asked for, and what came of it. Both cross between processes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from jaxdoctor.report import Finding, Origin, Span
from jaxdoctor.trial.oracles.draws import Draw
from jaxdoctor.trial.oracles.gradients import Slope
from jaxdoctor.trial.oracles.state import State

Line = tuple[Origin, int]
Cuts = Mapping[str, int]
"""For each loop that was cut short, after how many rounds."""


@dataclass(frozen=True)
class Run:
    texts: Mapping[Origin, str]
    supplied: frozenset[str]  # the saved values to use
    keep: tuple[Span, ...]  # statements to replay even if nothing seems to need them
    uncompiled: bool = False  # and unwatched
    jitter: bool = False  # nudges the results of transformations by a rounding error
    draws: bool = False
    slopes: bool = False
    cuts: Cuts = field(default_factory=dict)


@dataclass(frozen=True)
class Error:
    kind: str
    message: str
    statement: Line  # the first line of the top-level statement
    stack: tuple[Line, ...]  # the user's frames, outermost first

    def __str__(self) -> str:
        return f"{self.kind}: {self.message}"


@dataclass(frozen=True)
class Outcome:
    findings: tuple[Finding, ...] = ()
    error: Error | None = None  # the watched cell's
    earlier_errors: Mapping[Origin, Error] = field(default_factory=dict)  # the first of each earlier cell
    stopped: str = ""  # why the trial itself ended the run
    reached: int = 0  # the line of the watched cell's last statement that was begun
    refused: str = ""  # what the confinement first refused
    traced: frozenset[Line] = frozenset()  # the top-level lines that opened traces
    cuts: Cuts = field(default_factory=dict)
    shortened: bool = False  # some loop or `fit` did less than it was asked to
    state: State = field(default_factory=dict)
    draws: tuple[Draw, ...] = ()
    slopes: tuple[Slope, ...] = ()

    @property
    def is_whole(self) -> bool:
        return not self.error and not self.stopped
