"""For each global, the statements that made its present value, and what that value holds."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from functools import cache

from jaxdoctor.runtime import contents, journal, values
from jaxdoctor.runtime.contents import Contents
from jaxdoctor.runtime.journal import Journal
from jaxdoctor.source import footprint
from jaxdoctor.source.dependencies import Dependencies, Statement
from jaxdoctor.source.document import Document
from jaxdoctor.source.footprint import Definition
from jaxdoctor.source.program import program_of

Import = ast.Import | ast.ImportFrom


class Lineage:
    """Goes by the live values and the journal, and by the syntax where those do not tell."""

    def __init__(self, graph: Dependencies, record: Journal) -> None:
        self.graph, self.journal = graph, record
        self.earlier = [step for step in graph.steps if step.document is not graph.watched]
        self.watched = [step for step in graph.steps if step.document is graph.watched]
        self.contents, self.steps, self.uses = cache(self._contents), cache(self._steps), cache(self._uses)

    def value(self, name: str) -> object:
        return contents.lookup(name, self.journal.namespace or {})

    def is_missing(self, name: str) -> bool:
        return self.journal.namespace is not None and self.value(name) is values.MISSING

    def is_unusable(self, name: str) -> bool:
        """It is gone, or holds a leaked tracer or a donated buffer, which no patch cleans."""
        held = self.contents(name)
        return held.is_spoiled if held else self.is_missing(name) and "." not in name

    def origin(self, name: str) -> Statement | None:
        """The statement that made the value from scratch."""
        steps = self.steps(name)
        return steps[0] if steps and _starts(steps[0], name) else None

    def is_code(self, name: str) -> bool:
        """A function, a class or a wrapper of one. To call it is not to work on it."""
        if (value := self.value(name)) is not values.MISSING and contents.is_code(value):
            return True
        return any(name in step.binds and isinstance(step.node, Definition | Import) for step in self.graph.steps)

    def is_changed_by(self, step: Statement, name: str) -> bool:
        """Whether a statement worked on a value, or bound it."""
        if self.is_code(name):
            return name in step.binds or _sets_up(step, name)
        seen = self.journal.has_changed(step.document, name)
        if seen is False or footprint.is_effect(step.node) or (step.binds and self._only_wraps(step, name)):
            return False
        if name in step.binds | step.stores | (step.own.commands & step.changes):
            return True
        if footprint.is_display(step.node) and not (seen and step.runs_user_code):
            return False
        if seen:  # perhaps through an alias, or inside a library
            cell = (other for other in (*self.graph.steps, *self.graph.later) if other.document is step.document)
            is_explained = any(name in other.binds | other.changes for other in cell)
            return name in (step.changes if is_explained else step.reaches)
        held = self.contents(name)
        return name in step.changes and (held is None or held.has_arrays) and not contents.is_frozen(self.value(name))

    def holds(self, name: str, others: Iterable[str]) -> bool:
        """Whether a value keeps one of the others alive, so that it would not see a new one."""
        held = self.contents(name)
        others = set(others) - {name}
        if held is None or not held.is_whole:
            return name not in self.graph.data and bool(others & self.graph.held(name))
        objects = (other for other in others if other not in self.graph.data)
        return bool(others & held.code) or any(id(self.value(other)) in held.ids for other in objects)

    def used_by(self, names: Iterable[str]) -> set[str]:
        """The names, and all that using their values may run or read. A function that only made one is left out."""
        found = set(names)
        pending = list(found)
        while pending:
            more = self.uses(pending.pop()) - found
            found |= more
            pending += more
        return found

    def _contents(self, name: str) -> Contents | None:
        value = self.value(name)
        return None if value is values.MISSING else contents.of(value, program_of(self.graph.watched).module_paths())

    def _steps(self, name: str) -> list[Statement]:
        """From the last statement that made the value anew. Empty for a name that only the watched cell binds."""
        for steps in (self.earlier, self.graph.later):
            starts = [step for step in steps if _starts(step, name)]
            # An assignment in a branch that was not taken, or below an error, bound nothing.
            real = [step for step in starts if self.is_changed_by(step, name)] or starts
            if real:
                return [real[-1], *self._changers(steps[steps.index(real[-1]) + 1 :], name)]
        return self._changers(self.earlier, name)

    def _changers(self, steps: list[Statement], name: str) -> list[Statement]:
        near = (step for step in steps if name in step.binds | step.changes | step.reaches)
        return [step for step in near if self.is_changed_by(step, name)]

    def _uses(self, name: str) -> set[str]:
        sources, held, origin = self.graph.held(name), self.contents(name), self.origin(name)
        if origin is not None and isinstance(origin.node, Import):
            return {source for source in sources if "." in source}  # what it takes from a module of the user's
        if held is None or held.has_lambda or name in held.code or (origin and isinstance(origin.node, Definition)):
            return sources | (held.code if held else set())
        return held.code | {source for source in sources if self.holds(name, [source])}

    def _only_wraps(self, step: Statement, name: str) -> bool:
        """As `update = jax.jit(meter.add)` does. A statement that binds only names which are missing never ran."""
        wrappers = (self.is_missing(bound) or contents.is_code(self.value(bound)) for bound in step.binds)
        return name not in step.binds and isinstance(step.node, ast.Assign | Definition) and all(wrappers)


def has_set(cell: Document, name: str) -> bool:
    """Whether a run of a cell bound a name or worked on its value. To call a function is not to work on it."""
    record = journal.of(program_of(cell))
    if (seen := record.has_changed(cell, name)) is not None:
        return seen and (not contents.is_code((record.namespace or {}).get(name)) or cell.vocabulary.binds(name))
    statements = cell.tree.body if name in cell.vocabulary.words else []
    prints = (footprint.footprints(node, "")[0] for node in statements)
    return any(name in now.binds | now.stores | now.commands for now in prints)


def called_method(step: Statement) -> str:
    """The `compile` of the statement `model.compile(...)`."""
    match step.node:
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr=method))):
            return method
    return ""


def _starts(step: Statement, name: str) -> bool:
    return name in step.binds and name not in step.own.needs


def _sets_up(step: Statement, name: str) -> bool:
    """As `f.defvjp(...)`, `@f.defjvp` and `register_pytree_node(cls, ...)` do."""
    if isinstance(step.node, Definition):
        methods = (decorator for decorator in step.node.decorator_list if isinstance(decorator, ast.Attribute))
        return any(getattr(method.value, "id", None) == name for method in methods)
    if footprint.is_setting(step.node):
        return name in step.own.arguments
    return name in step.own.stores or (isinstance(step.node, ast.Expr) and name in step.own.commands)
