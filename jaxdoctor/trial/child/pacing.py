"""Cuts long loops and training runs short, in the same way in runs that are to be compared."""

from __future__ import annotations

import ast
import functools
import inspect
import itertools
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from jaxdoctor.trial.child.run import Cuts

HOOK = "__trial_pace__"
# A loop is cut once it has made so many iterations and taken so many seconds. The first compiles, and is not timed.
_ENOUGH = ((12, 0.5), (3, 4.0))
_PATIENT_SHARE = 0.3  # of the run's time, for one loop
_MOST_EPOCHS = 6
_MOST_BATCHES = 4
_SAVING_CALLBACKS = ("ModelCheckpoint", "BackupAndRestore", "TensorBoard", "CSVLogger", "RemoteMonitor")


class Pacing:
    def __init__(self, given: Cuts | None, is_traced: Callable[[], bool]) -> None:
        """With `given` cuts, it makes those and no others."""
        self.cuts: dict[str, int] = {}
        self.iterations: Counter[str] = Counter()  # over all the times that a loop was entered
        self.shortened_fit = False
        self._given, self._is_traced = given, is_traced
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._enough: tuple[tuple[int, float], ...] = _ENOUGH

    def be_patient(self, seconds: float) -> None:
        self._enough = ((3, seconds * _PATIENT_SHARE),)

    def pace(self, name: str, iterable: Iterable[Any] | None = None) -> Iterable[Any]:
        """A loop under a transformation is part of a computation, and always runs whole."""
        items = itertools.repeat(None) if iterable is None else iterable
        return items if self._is_traced() else self._paced(name, iter(items))

    def _paced(self, name: str, items: Iterator[Any]) -> Iterator[Any]:
        for number, item in enumerate(items):
            if number and (name in self.cuts or self._is_enough(name)):
                self.cuts.setdefault(name, self.iterations[name])
                return
            started = time.monotonic()
            self.iterations[name] += 1
            yield item
            self._seconds[name] += time.monotonic() - started if self.iterations[name] > 1 else 0

    def _is_enough(self, name: str) -> bool:
        if self._given is not None:
            return name in self._given and self.iterations[name] >= self._given[name]
        return any(self.iterations[name] >= count and self._seconds[name] > spent for count, spent in self._enough)

    def shorten_keras(self, keras: Any) -> None:
        fit = keras.Model.fit
        signature = inspect.signature(fit)

        @functools.wraps(fit)
        def shortened(*arguments: Any, **keywords: Any) -> Any:
            bound = signature.bind(*arguments, **keywords)
            bound.apply_defaults()
            given = bound.arguments
            changes = _smaller_fit(given, keras)
            self.shortened_fit |= bool(changes)
            given.update(changes)
            given["callbacks"] = [c for c in given["callbacks"] or () if type(c).__name__ not in _SAVING_CALLBACKS]
            return fit(*bound.args, **bound.kwargs)

        keras.Model.fit = shortened


def _smaller_fit(given: dict[str, Any], keras: Any) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if given["epochs"] > given["initial_epoch"] + _MOST_EPOCHS:
        changes["epochs"] = given["initial_epoch"] + _MOST_EPOCHS
    if given["validation_data"] is not None or given["validation_split"]:
        changes["validation_steps"] = min(given["validation_steps"] or _MOST_BATCHES, _MOST_BATCHES)
    first, batch = keras.tree.flatten(given["x"])[0], given["batch_size"] or 32
    if not hasattr(first, "shape") or given["steps_per_epoch"]:
        changes["steps_per_epoch"] = min(given["steps_per_epoch"] or sys.maxsize, _MOST_BATCHES)
    elif (rows := _MOST_BATCHES * batch + len(first) % batch) < len(first):  # a short last batch stays short
        for name in ("x", "y", "sample_weight"):
            changes[name] = keras.tree.map_structure(lambda x: None if x is None else x[:rows], given[name])
    return changes


class PacedLoops(ast.NodeTransformer):
    """Passes each loop through the hook, under a name that a patch is unlikely to change."""

    def __init__(self, place: str) -> None:
        self._place = place

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        if any(isinstance(part, ast.Yield | ast.YieldFrom) for part in ast.walk(node)):
            return node  # its consumer is paced
        outer, self._place = self._place, f"{self._place} {node.name}"
        self.generic_visit(node)
        self._place = outer
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        node.iter = self._hook(node.target, node.iter)
        return node

    def visit_ListComp(self, node: ast.ListComp) -> ast.AST:
        self.generic_visit(node)
        if not (first := node.generators[0]).is_async:
            first.iter = self._hook(first.target, first.iter)
        return node

    def visit_While(self, node: ast.While) -> ast.AST:
        self.generic_visit(node)
        if node.orelse:
            return node
        check = ast.copy_location(ast.If(node.test, [ast.Pass()], [ast.Break()]), node)
        loop = ast.For(ast.Name("__round__", ast.Store()), self._hook(node.test), [check, *node.body], [])
        return ast.copy_location(loop, node)

    def _hook(self, label: ast.expr, *iterable: ast.expr) -> ast.expr:
        name = ast.Constant(f"{self._place}: {ast.unparse(label)}")
        return ast.copy_location(ast.Call(ast.Name(HOOK, ast.Load()), [name, *iterable], []), (*iterable, label)[0])
