"""Keeps the values that a re-run replaces, and puts them back."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from jaxdoctor import debug
from jaxdoctor.runtime import contents, journal
from jaxdoctor.runtime.values import MISSING
from jaxdoctor.source.program import Program
from jaxdoctor.trial.rerun.lineage import has_set
from jaxdoctor.wording import quoted


@dataclass
class RestoreResult:
    restored: list[str] = field(default_factory=list)
    reloaded: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class ReplacedValues:
    """It holds the objects themselves. Nothing is copied, so a change in place cannot be taken back."""

    def __init__(self, program: Program, namespace: dict[str, Any]) -> None:
        self._program, self._namespace = program, namespace
        self._values: dict[str, object] = {}
        self._modules: dict[str, tuple[str, dict[str, Any]]] = {}  # the unpatched text, and the globals
        self._first = 0  # the count from which cells may have touched the values
        self._is_released = False
        self.own_cells: set[str | int | None] = set()  # the ids or counts of the cells that are part of the re-run

    def keep(self, names: Iterable[str], modules: Iterable[str], first: int = 0) -> None:
        """Call it before the re-run, whose first cell has the count `first`. What is kept already stays."""
        self._first = self._first if self._values else first
        self._values = {name: self._namespace.get(name, MISSING) for name in names if "." not in name} | self._values
        unpatched = {document.path: document for document in journal.of(self._program).reported.values()}
        for name in modules:
            if (file := self._program.module(name)) and not self._is_reloaded(name):
                self._modules[name] = unpatched.get(file.path, file).text, dict(vars(sys.modules[name]))

    def release(self) -> None:
        """Frees the values. The modules are still reloaded by `restore`."""
        self._is_released |= bool(self._values)
        self._values = {}
        self._modules = {name: ("", {"__spec__": old["__spec__"]}) for name, (_, old) in self._modules.items()}

    def restore(self) -> RestoreResult:
        """Call it once the files are as they were."""
        result = RestoreResult(notes=["the values that this re-run replaced are no longer kept"] * self._is_released)
        for name in filter(self._is_reloaded, self._modules):
            self._restore_module(name, result)
        record = journal.of(self._program)
        cells = [
            cell for cell in self._program.history if (cell.cell or 0) >= self._first and cell.cell not in record.undone
        ]
        own = [cell for cell in cells if {cell.cell, cell.cell_id or ""} & self.own_cells]
        left: dict[str, list[str]] = {}
        for name, old in sorted(self._values.items()):
            if old is self._namespace.get(name, MISSING):
                if not contents.is_code(old) and any(record.has_changed(cell, name) for cell in own):
                    left.setdefault("the re-run changed it in place", []).append(name)
            elif setter := next((cell for cell in cells if cell not in own and has_set(cell, name)), None):
                aside = self._put_aside(name)
                result.notes.append(f"not restored, since In [{setter.cell}] has changed it: `{name}`{aside}")
            elif contents.of(old, ()).is_deleted:
                left.setdefault("its old buffers were donated", []).append(name)
            elif old is MISSING:
                del self._namespace[name]
            else:
                self._namespace[name] = old
                result.restored.append(name)
        result.notes += [f"not restored, since {reason}: {quoted(names)}" for reason, names in left.items()]
        self._values, self._modules = {}, {}
        record.undone.update(cell.cell for cell in own)
        return result

    def _put_aside(self, name: str) -> str:
        """Both values may be work, so neither is dropped. Returns the words that say where the old one is."""
        if self._values[name] is MISSING:
            return ""
        aside = f"{name}_before_patch"
        while aside in self._namespace:
            aside += "_"
        self._namespace[aside] = self._values[name]
        return f"; its old value is now `{aside}`"

    def _restore_module(self, name: str, result: RestoreResult) -> None:
        text, old = self._modules[name]
        try:
            module = importlib.reload(sys.modules[name])
        except Exception as error:
            result.notes.append(f"`{name}` could not be reloaded: {debug.described(error)}")
            return
        result.reloaded.append(name)
        # The restored values are instances of the old classes, and the module's own state was replaced too.
        if (file := self._program.module(name)) and file.text == text:
            vars(module).update(old)

    def _is_reloaded(self, name: str) -> bool:
        """A reload gives a module a new spec."""
        is_kept = name in self._modules and name in sys.modules
        return is_kept and sys.modules[name].__spec__ is not self._modules[name][1]["__spec__"]
