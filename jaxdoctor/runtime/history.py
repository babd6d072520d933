"""What the earlier watches of a session saw of its compiled functions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from jaxdoctor.evidence.compiled import FaultyTrace, Identity
from jaxdoctor.evidence.core import Site
from jaxdoctor.runtime.identity import IdentityMap
from jaxdoctor.source.document import Document
from jaxdoctor.source.program import Program, program_of


@dataclass
class _Traced:
    function: Site
    fault: FaultyTrace | None = None


class TraceHistory:
    def __init__(self) -> None:
        self.watched: set[Identity] = set()  # traced under a watch
        self.cleared: set[Identity] = set()  # examined without a fault, so later cells need not mention or probe them
        self._traces: IdentityMap[_Traced] = IdentityMap()  # by the object under which JAX keeps the trace
        self._newest: list[_Traced] = []
        self._runs = 0  # how many cells had run by the last watched one

    def begin(self, cell: Document) -> None:
        """A cell that ran unwatched may have traced anything anew."""
        runs = len(program_of(cell).live.history)
        if runs > self._runs + 1:
            self._traces = IdentityMap()
        self._runs, self._newest = runs, []

    def add_trace(self, owner: object, function: Site) -> None:
        self._newest.append(self._traces.put(owner, _Traced(function)))

    def add_faults(self, faults: Mapping[Site, FaultyTrace], suspects: Iterable[Identity]) -> None:
        """The last watch had findings. The next will not trace these functions, and must not pass for clean."""
        self.cleared.difference_update(suspects)
        for traced in self._newest:
            traced.fault = faults.get(traced.function)

    def function_of(self, owner: object) -> Site | None:
        return traced.function if (traced := self._traces.get(owner)) else None

    def fault_of(self, owner: object) -> FaultyTrace | None:
        return traced.fault if (traced := self._traces.get(owner)) else None


_histories: WeakKeyDictionary[Program, TraceHistory] = WeakKeyDictionary()


def history_of(program: Program) -> TraceHistory:
    return _histories.setdefault(program.live, TraceHistory())
