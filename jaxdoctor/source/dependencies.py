"""Which top-level statements the watched cell depends on, and which of them an edit affects."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field

from jaxdoctor.report import Span
from jaxdoctor.source import footprint, names, syntax
from jaxdoctor.source.document import Document
from jaxdoctor.source.footprint import Definition, Footprint
from jaxdoctor.source.program import Program


@dataclass(eq=False)
class Step:
    """A top-level statement, with all that the functions it calls may do."""

    node: ast.stmt
    binds: set[str]
    reaches: set[str]  # every global that it may read
    changes: set[str]  # in place; a call changes a compiled function, which keeps its trace
    calls: bool
    runs_user_code: bool
    has_effects: bool

    @property
    def document(self) -> Document:
        return syntax.document(self.node)

    def holds(self, span: Span) -> bool:
        first = syntax.first_line(self.node)
        last = self.node.end_lineno or first
        return span.origin == self.document.origin and span.line <= last and first <= span.end_line


@dataclass
class Plan:
    """What to replay."""

    steps: list[Step] = field(default_factory=list)
    skipped: set[Step] = field(default_factory=set)  # stand in `steps` only for what they load
    loads: dict[Step, set[str]] = field(default_factory=dict)  # names whose saved values stand in after a step


class Dependencies:
    def __init__(self, watched: Document, data: Collection[str] = ()) -> None:
        """`data` names the globals that hold plain numbers and arrays, which only an explicit store can change."""
        self.watched, program = watched, watched.program
        self.data, self._program = data, program
        self._held: dict[str, set[str]] = {}  # what using a name may go on to use
        self._bodies: dict[str, Footprint] = {}
        self._objects: set[str] = set()  # those that any use may change
        self.modules = [each for each in program.documents() if each.module and each.path != watched.path]
        for module in self.modules:
            self._read(module, f"{module.module}.")
        before, after = _cells_around(program, watched)
        self.steps = [step for document in (*before, watched) for step in self._read(document, "")]
        self._later = [step for document in after for step in self._read(document, "")]

    def plan(self, is_supplied: Callable[[str, Step], bool] = lambda *_: False, keep: Iterable[Span] = ()) -> Plan:
        """`is_supplied` is asked whether a saved value can stand in for the last step that sets a name."""
        plan, kept = Plan(), list(keep)
        wanted: set[str] = set()
        set_later: set[str] = set()
        for step in reversed(self.steps):
            touched, is_watched = step.binds | step.changes, step.document is self.watched
            last = sorted(touched & wanted - set_later) if step.calls and not is_watched else []
            loads = {name for name in last if is_supplied(name, step)}
            # What a download or a save might change besides is not worth repeating it for.
            needed = (step.binds if step.has_effects else touched) & wanted - loads
            is_kept = not step.has_effects and any(map(step.holds, kept))
            runs = is_watched or needed or is_kept or footprint.is_setting(step.node)
            wanted -= loads
            if runs:
                is_certain = isinstance(step.node, Definition | ast.Assign | ast.ImportFrom)  # replaces all before it
                wanted = (wanted - step.binds if is_certain else wanted) | step.reaches
            if runs or loads:
                plan.steps.append(step)
                plan.loads[step] = loads
                plan.skipped |= set() if runs else {step}
            set_later |= set() if is_watched else touched
        plan.steps.reverse()
        return plan

    def changed_since(self) -> set[str]:
        """The names that the watched cell, or one after it, may have set."""
        steps = (step for step in (*self.steps, *self._later) if step.document is self.watched or step in self._later)
        return {name for step in steps for name in step.binds | step.changes}

    def affected(self, spans: Collection[Span], also: Collection[Step] = ()) -> list[Step]:
        """The steps that hold one of the spans, and those that use what such steps made."""
        modules = self.importers({span.path for span in spans})
        stale = {name for name in self._held if name.rpartition(".")[0] in modules}
        found = []
        for step in self.steps:
            if step in also or any(map(step.holds, spans)) or step.reaches & stale or self._imports(step.node, modules):
                found.append(step)
                stale |= step.binds | step.changes
            else:
                stale -= step.binds
        return found

    def importers(self, paths: Collection[str | None]) -> list[str]:
        """The user's modules at these paths and those that import them, each after what it imports."""
        found = [module for module in self.modules if module.path in paths]
        for _ in self.modules:
            for module in self.modules:
                others = [each.module for each in found if each is not module]
                position = found.index(module) if module in found else 0
                if self._imports(module.tree, others[position:]):
                    found = [each for each in found if each is not module] + [module]
        return [module.module for module in found if module.module]

    def _imports(self, node: ast.AST, modules: Collection[str | None]) -> bool:
        return bool(modules) and any(
            name in modules or name.rpartition(".")[0] in modules for name in imported_names(node)
        )

    def _read(self, document: Document, prefix: str) -> list[Step]:
        return [self._step(node, *footprint.footprints(node, prefix), prefix) for node in document.tree.body]

    def _step(self, node: ast.stmt, now: Footprint, later: Footprint, prefix: str) -> Step:
        is_definition = isinstance(node, Definition)
        reads = now.reads if is_definition and not now.calls else now.reads | later.reads
        reaches = self._closure(reads) if now.calls or not is_definition else reads
        bodies = [self._bodies[name] for name in reaches if name in self._bodies] if now.calls else []
        changes = set(now.stores)
        if is_definition:  # a decorator wraps the function and does not run it, but `@f.defjvp` changes `f`
            changes |= now.reads & self._objects if now.calls else set()
            bodies = []
        elif now.calls and not (footprint.is_display(node) and not bodies and not now.reads & self._objects):
            changes |= reaches & self._objects
            changes.update(*(body.stores for body in (*bodies, later)))
            is_library_command = footprint.discarded_call(node) and not bodies and not footprint.is_effect(node)
            if is_library_command or any(body.stores_on_parameter for body in bodies):
                changes |= now.arguments
        for name in now.stores | (now.reads & changes):
            self._held.setdefault(name, set()).update(() if name in self.data else now.reads | now.binds)
        for name in now.binds:
            self._define(name, node, now, later)
        for alias in (each for each in ast.walk(node) if isinstance(each, ast.alias) and not syntax.function(each)):
            name = f"{prefix}{names.bound_name(alias)}"
            self._objects.discard(name)
            self._held[name] = {names.imported_name(alias)} if self._is_users(alias) else set()
        has_lambda = any(isinstance(each, syntax.Function) for each in ast.walk(node))
        runs_user_code = now.calls and not is_definition and bool(bodies or reaches & self._objects or has_lambda)
        has_effects = now.has_effects or any(body.has_effects for body in bodies)
        return Step(node, now.binds, reaches, changes, now.calls, runs_user_code, has_effects)

    def _define(self, name: str, node: ast.stmt, now: Footprint, later: Footprint) -> None:
        is_data = name in self.data and not isinstance(node, Definition)
        earlier = self._held.get(name, set()) if name in now.reads else set()  # `f = jit(f)`
        self._held[name] = set() if is_data else now.reads | later.reads | earlier
        if isinstance(node, Definition) or later.reads:
            self._bodies[name] = later
        elif name not in now.reads:
            self._bodies.pop(name, None)
        is_plain = isinstance(node, ast.ClassDef) or (isinstance(node, Definition) and not node.decorator_list)
        is_constant = isinstance(getattr(node, "value", None), ast.Constant)
        (self._objects.discard if is_data or is_plain or is_constant else self._objects.add)(name)

    def _is_users(self, alias: ast.alias) -> bool:
        return self._program.module(names.imported_name(alias).rpartition(".")[0]) is not None

    def _closure(self, start: set[str]) -> set[str]:
        found, pending = set(start), list(start)
        while pending:
            more = self._held.get(pending.pop(), set()) - found
            found |= more
            pending += more
        return found


def imported_names(node: ast.AST) -> Iterator[str]:
    """The full dotted name of everything that is imported under a node."""
    for alias in ast.walk(node):
        if isinstance(alias, ast.alias):
            yield alias.name if isinstance(syntax.parent(alias), ast.Import) else names.imported_name(alias)


def _cells_around(program: Program, watched: Document) -> tuple[list[Document], list[Document]]:
    """The cells before the watched one, in an order that can run, and those after it.

    A cell that was run again stands last in the history, though others need what it first defined.
    """
    if watched.path:
        return [], []
    others = [cell for cell in program.cells if cell is not watched and cell.body != watched.body]
    prints = {
        cell: [each for node in cell.tree.body for each in footprint.footprints(node, "")]
        for cell in (*others, watched)
    }
    binds = {cell: {name for each in found for name in each.binds} for cell, found in prints.items()}
    ordered: list[Document] = []
    started: set[Document] = set()
    bound: set[str] = set()

    def place(cell: Document) -> None:
        started.add(cell)
        for name in sorted({name for each in prints[cell][::2] for name in each.reads} - binds[cell]):
            giver = None if name in bound else next((each for each in others if name in binds[each]), None)
            if giver is not None and giver not in started:
                place(giver)
        ordered.append(cell)
        bound.update(binds[cell])

    for cell in (*(each for each in others if (each.cell or 0) < (watched.cell or 0)), watched):
        if cell not in started:
            place(cell)
    return ordered[:-1], [cell for cell in others if cell not in started]
