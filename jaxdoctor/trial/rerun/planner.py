"""Chooses the statements that must run again for a patch to take effect.

A value is made anew if it holds code that the patch replaces, or a dead tracer. A result that the old code merely
computed is the user's work, and is kept, unless the watched cell meets the patch only through that result.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from jaxdoctor.source import footprint, names, syntax
from jaxdoctor.source.dependencies import Statement
from jaxdoctor.source.document import Document
from jaxdoctor.source.footprint import Definition
from jaxdoctor.source.graphs import dependencies_first
from jaxdoctor.source.program import program_of
from jaxdoctor.trial.rerun.lineage import Import, Lineage, called_method


@dataclass(frozen=True)
class Edited:
    """What a patch touches."""

    steps: Collection[Statement]  # as patched, and those that it asks to run again
    paths: Collection[str]
    in_modules: Collection[str]  # the edited definitions of those files, as "module.name"
    new_names: Collection[str]  # those that only the patched text has


class Planner:
    def __init__(self, lineage: Lineage, edited: Edited) -> None:
        self._lineage, self._edited, self._graph = lineage, edited, lineage.graph
        self._others = [*lineage.earlier, *self._graph.later]
        self._bound = {name for step in self._others for name in step.binds}
        self._chosen: set[Statement] = set()
        self.remade: set[str] = set()
        self.restarted: set[str] = set()  # set back to where the watched cell's faulty run began
        self.attached: dict[str, list[Statement]] = {}  # kept, and handed the new code by these statements
        self.reload = self._graph.importers(edited.paths)
        self.clears_caches = False
        self.new_names = edited.new_names
        self._needed = self._now_needed()
        self._take_edits()
        self._restart_watched()
        size = None
        while size != (size := (len(self._chosen), len(self.remade), len(self.reload))):
            self._needed = self._now_needed()
            self._grow()

    @property
    def steps(self) -> list[Statement]:
        """In the order they ran, but a function before those that use it, though its cell was run again since."""

        def definitions(step: Statement) -> list[Statement]:
            origins = (self._lineage.origin(name) for name in sorted(step.reaches) if self._lineage.is_code(name))
            is_deferred = isinstance(step.node, Definition) and not step.own.needs
            return [origin for origin in origins if origin and origin in self._chosen and not is_deferred]

        return dependencies_first([step for step in self._others if step in self._chosen], definitions)

    @property
    def left_behind(self) -> list[str]:
        """The values that still hold replaced code, since the watched cell does not use them."""
        rebound = {name for step in self._lineage.watched for name in step.binds}
        return sorted(
            name for name in self._bound - self.remade - rebound - self.attached.keys() if self._is_outdated(name)
        )

    @property
    def kept(self) -> list[str]:
        """The results of the unpatched code that the watched cell goes on with."""
        edited = self._edited_code()
        results = (
            name for name in self._needed - self.remade - self.attached.keys() if not self._lineage.is_code(name)
        )
        return sorted(name for name in results if any(step.reaches & edited for step in self._lineage.steps(name)))

    @property
    def continued(self) -> list[str]:
        """What the watched cell's last run changed, and its next run starts from."""
        values = (name for name in self._needed - self.remade if not self._lineage.is_code(name))
        return sorted(name for name in values if self._lineage.journal.has_changed(self._graph.watched, name))

    def _take_edits(self) -> None:
        code, sources = self._edited_code(), set(self._edited.in_modules)
        sources -= {name for name in sources if self._lineage.used_by([name]) & (code - {name})}
        for step in (step for step in self._others if step in self._edited.steps):
            if isinstance(step.node, Definition | Import) or footprint.is_setting(step.node):
                self._choose(step)
            # Such an edit only fits a call to the patched function, and leaves the call's result as it was.
            is_call_site = self._lineage.used_by(step.reaches) & (code - step.binds)
            for name in step.binds | step.stores:
                if self._lineage.is_code(name) and (name in self._needed or _is_free(step)):
                    self._choose(step)
                if not is_call_site:
                    sources.add(name)
                    if name in self._needed and name not in step.binds:
                        self._choose(step)
                    elif name in self._needed and step in self._lineage.steps(name):
                        self._remake(name)
        self._remake_results(sources - self._needed)

    def _remake_results(self, sources: set[str]) -> None:
        """Follows the edits that the watched cell does not meet itself to the values that it uses."""
        reached, made = set(sources), []
        for step in self._lineage.earlier:
            started = {name for name in step.binds if self._lineage.origin(name) is step}
            if started & sources or (step.reaches & reached and not isinstance(step.node, Definition)):
                reached |= started
                made.append((step, started))
        wanted = set(self._needed)
        for step, started in reversed(made):
            for name in started & wanted:
                self._remake(name)
                wanted |= step.reaches

    def _restart_watched(self) -> None:
        """A cell with `w = step(w)` has moved `w` on with the faulty code. Where it is free to, that is taken back."""
        cell = self._graph.watched
        runs = [run for run in program_of(cell).history if run.cell == cell.cell or run.cell_id == (cell.cell_id or "")]
        for name in self._needed & {name for step in self._lineage.watched for name in step.binds | step.stores}:
            origin = self._lineage.origin(name)
            is_free = origin and self._lineage.steps(name) == [origin] and not origin.runs_user_code
            changers = [run.cell for run in runs if self._has_advanced(run, name)]
            if origin and is_free and not origin.has_effects and name in self._graph.data and changers == [cell.cell]:
                self.restarted.add(name)
                self._remake(name)

    def _has_advanced(self, run: Document, name: str) -> bool:
        seen = self._lineage.journal.has_changed(run, name)
        return not run.failed if seen is None else seen

    def _grow(self) -> None:
        lineage = self._lineage
        for name in sorted((self._needed | self._bound) - self.remade):
            origin, is_needed = lineage.origin(name), name in self._needed
            if module := name.rpartition(".")[0]:
                if is_needed and module not in self.reload and lineage.is_unusable(name):
                    paths = program_of(self._graph.watched).module_paths()
                    self.reload = self._graph.importers([paths.get(other) for other in (*self.reload, module)])
                if module in self.reload:
                    self._remake(name)
            elif origin is None or not (is_needed or _is_free(origin)):
                continue
            elif is_needed and lineage.is_unusable(name):
                self._remake(name)
            elif self._is_outdated(name) and (is_needed or lineage.is_code(name)):
                self._renew(name)
            elif lineage.uses(name) & (self.remade | self._reloaded()):
                self._retrace(name, origin)

    def _renew(self, name: str) -> None:
        """A trained model need not be made anew for a patch in the loss that `compile` gave it."""
        lineage, replaced = self._lineage, self.remade | self._reloaded()
        givers = [step for step in lineage.steps(name) if lineage.used_by(step.own.reads - {name}) & replaced]
        stores = [step for step in givers if isinstance(step.node, ast.Assign) and name in step.own.stores]
        attaching = [step for step in givers if step in stores or called_method(step) == "compile"]
        if givers and givers == attaching:
            self.attached[name] = attaching
            self._chosen.update(attaching)
        else:
            self._remake(name)

    def _retrace(self, name: str, origin: Statement) -> None:
        """It looks the new code up when it runs, but JAX keeps its old trace for as long as it is the same object."""
        lineage = self._lineage
        is_function = lineage.is_code(name) and not isinstance(origin.node, ast.ClassDef) and _is_free(origin)
        owners = (other for other in self._needed if not lineage.is_code(other) and other not in self.remade)
        if is_function and not any(lineage.holds(owner, [name]) for owner in owners):
            self._remake(name)
        elif name in self._needed:
            self.clears_caches = True

    def _is_outdated(self, name: str) -> bool:
        origin, replaced = self._lineage.origin(name), self.remade | self._reloaded()
        if origin is None:
            return False
        if isinstance(origin.node, Import):
            return isinstance(origin.node, ast.ImportFrom) and bool(self._lineage.uses(name) & replaced)
        reached = self._lineage.used_by(name for step in self._lineage.steps(name) for name in step.reaches)
        return bool(reached & replaced) and self._lineage.holds(name, replaced)

    def _remake(self, name: str) -> None:
        steps = self._lineage.steps(name)
        self.remade.add(name)
        self.attached.pop(name, None)
        # No work has gone into a name that the patch brings in.
        for step in steps[:1] if name in self.new_names else steps:
            self._choose(step)

    def _choose(self, step: Statement) -> None:
        if step in self._chosen:
            return
        self._chosen.add(step)
        for name in () if isinstance(step.node, Import) and step in self._edited.steps else step.binds:
            is_code = self._lineage.is_code(name)
            if self._lineage.origin(name) is step and (is_code or name in self._needed - self.remade):
                self._remake(name)
            elif is_code:
                self.remade.add(name)
        # A loop that runs again starts from where it did before, with its optimizer's state and its list of losses.
        for name in (step.binds & step.own.needs | step.stores) - self.remade if step.calls else ():
            origin, *updates = self._lineage.steps(name) or [step]
            if not origin.has_effects and all(update.document is step.document for update in updates):
                self._remake(name)

    def _now_needed(self) -> set[str]:
        """What the watched cell and the chosen statements read, less what the cell makes for itself."""
        reads: set[str] = set()
        bound: set[str] = set()
        for step in self._lineage.watched:
            reads |= step.own.needs - bound
            bound |= step.binds
        own = bound - reads
        reads |= _deferred_reads(self._lineage.watched) - own
        running = [step for step in self._chosen if not isinstance(step.node, Definition)]
        reads |= _deferred_reads(running).union(*(step.own.needs for step in self._chosen))
        return self._lineage.used_by(reads) - (own - reads)

    def _edited_code(self) -> set[str]:
        definitions = (step for step in self._edited.steps if isinstance(step.node, Definition))
        return set(self._edited.in_modules).union(*(step.binds for step in definitions))

    def _reloaded(self) -> set[str]:
        return {name for name in self._graph.module_names() if name.rpartition(".")[0] in self.reload}


def _deferred_reads(steps: Iterable[Statement]) -> set[str]:
    return {name for step in steps for name in footprint.footprints(step.node, "")[1].reads}


def _is_free(step: Statement) -> bool:
    """A definition, an import or a library's wrapper, such as `step = jax.jit(f)`: nothing of the user's runs."""
    if not isinstance(step.node, ast.Assign):
        return isinstance(step.node, Definition | Import)
    modules = program_of(step.document).module_paths()
    calls = (node for node in ast.walk(step.node) if isinstance(node, ast.Call) and not syntax.function(node))
    makers = [names.maker(call) for call in calls if not isinstance(call.func, ast.Call)]
    return not step.has_effects and all(maker and maker.rpartition(".")[0] not in modules for maker in makers)
