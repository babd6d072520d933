"""Logs what a run gives out as it goes: what it shows, and what each outermost transformation returns."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from jaxdoctor.runtime import frames
from jaxdoctor.trial.oracles.state import MOST_BYTES, Leaf, Reader, State


@dataclass(frozen=True)
class LoggedCall:
    function: str
    leaves: tuple[Leaf, ...] | None  # None once the log is full


@dataclass(frozen=True)
class Results:
    state: State = field(default_factory=dict)  # at the end
    calls: tuple[LoggedCall, ...] = ()
    shown: tuple[Leaf, ...] = ()


class ResultLog:
    def __init__(self, is_traced: Callable[[], bool], is_on: bool) -> None:
        self.prints = 0
        self._is_traced, self._is_on = is_traced, is_on
        self._reader = Reader()
        self._calls: list[LoggedCall] = []
        self._shown: list[Leaf] = []

    def print(self, *shown: Any, **options: Any) -> None:
        """Stands in for `print` and `display`."""
        caller = sys._getframe(1).f_code
        text = (options.get("sep") or " ").join(map(str, shown))  # which may be what raises
        if options.get("file") not in (None, sys.stdout, sys.stderr):
            options["file"].write(text + options.get("end", "\n"))
        if frames.is_user(caller):
            self.prints += 1
            self.show(*shown)

    def show(self, *shown: Any) -> None:
        """What is printed under a transformation appears once or every time, so it is left out."""
        if self._is_on and not self._is_traced():
            self._shown += self._leaves(shown)

    def returned(self, function: str, result: Any) -> None:
        if self._is_on:
            has_room = self._reader.room > MOST_BYTES // 2  # the other half is for what is shown
            self._calls.append(LoggedCall(function, self._leaves(result) if has_room else None))

    def finish(self, variables: Mapping[str, Any], names: Collection[str]) -> Results:
        state = Reader().read({name: variables[name] for name in sorted(names) if name in variables})
        return Results(state, tuple(self._calls), tuple(self._shown))

    def _leaves(self, value: Any) -> tuple[Leaf, ...]:
        """Without the containers, since a patch may return or print more than the original did."""
        leaves = self._reader.read({"": value}).values()
        return tuple(leaf for leaf in leaves if leaf.kind in ("array", "text", "tracer", "unread"))
