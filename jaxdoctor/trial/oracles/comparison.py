"""Compares what two runs left behind."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

import numpy as np

from jaxdoctor.report import Span
from jaxdoctor.source import syntax
from jaxdoctor.source.document import Document
from jaxdoctor.trial.oracles.state import SHOWN, Leaf, Path, State

_TOLERANCE = 1e-3
_HALF_TOLERANCE = 3e-2
_NEGLIGIBLE = 1e-6
_AMPLIFICATION = 1e3  # how much more than a rerun's own noise a real difference is
_NUMERIC = ("array", "number")
_NUMBER = re.compile(r"-?\d+\.?\d*(?:e[-+]?\d+)?|\bnan\b|\binf\b")
_DURATION = re.compile(r"[\d.]+ ?(s|ms|µs|us|secs?|seconds|min|\w+/s)\b")


@dataclass
class Comparison:
    agreed: list[Path] = field(default_factory=list)  # numbers and arrays
    differing: list[Path] = field(default_factory=list)
    doubtful: list[Path] = field(default_factory=list)  # changed in form, as a patch may mean to


def compare(expected: State, found: State, is_relevant: Callable[[Path], bool]) -> Comparison:
    """Globals and attributes that only one run has are left out. Text counts only where nothing else does."""
    result, printed = Comparison(), Comparison()
    for path, leaf in expected.items():
        other, above = found.get(path), found.get(path[:-1])
        if not is_relevant(path) or leaf.kind == "function":
            continue
        if other is None:
            if above and above.kind == "mapping" and expected[path[:-1]].kind == "mapping":
                result.differing.append(path)
        elif leaf.kind in _NUMERIC and other.kind in _NUMERIC:
            _arrays_verdict(leaf, other, result).append(path)
        elif leaf.kind == other.kind == "text":
            if path[0] == SHOWN and "." in "".join(_printed_numbers(leaf.data)):
                (printed.agreed if _reads_alike(leaf.data, other.data) else printed.doubtful).append(path)
            elif leaf.data != other.data and path[0] != SHOWN and not _NUMBER.search(leaf.data):
                result.doubtful.append(path)
        elif leaf.kind != other.kind:
            (result.differing if other.kind in ("none", "tracer") else result.doubtful).append(path)
        elif leaf.shape != other.shape:
            result.differing.append(path)
    return result if result.agreed or result.differing or result.doubtful else printed


def is_noise(path: Path, expected: State, again: State, found: State) -> bool:
    """Whether a second run of the reference differs from the first by about as much: a clock, or chaos."""
    first, second, other = expected[path], again.get(path), found.get(path)
    if second is None or other is None or first.kind not in _NUMERIC or other.kind not in _NUMERIC:
        return second is not None and (second.kind, second.shape) != (first.kind, first.shape)
    if not first.shape == second.shape == other.shape:
        return first.shape != second.shape
    return _distance(first, second) * _AMPLIFICATION > _distance(first, other)


def spelled(path: Path) -> str:
    return SHOWN if path[0] == SHOWN else f"`{''.join(path)}`"


def trace_counters(documents: Iterable[Document], faulty: Collection[Span]) -> set[str]:
    """The names, attributes and keys that functions only count in, and never read."""
    counted, read = set(), set()
    for node in (node for document in documents for node in document.nodes):
        target = _counted(node)
        if target and syntax.function(node):
            span = syntax.span(node)
            if not any(each.origin == span.origin and span.line <= each.line <= span.end_line for each in faulty):
                counted.add(syntax.last_key(target))
        elif isinstance(getattr(node, "ctx", None), ast.Load) and syntax.function(node):
            read |= set() if _counted(syntax.statement(node)) else {syntax.last_key(node)}
    return counted - read - {""}


def caches(documents: Iterable[Document]) -> set[str]:
    """The containers that functions look into with `in`, as they do before filling a cache."""
    tests = (node for document in documents for node in document.nodes if isinstance(node, ast.Compare))
    lookups = (test for test in tests if isinstance(test.ops[0], ast.In | ast.NotIn) and syntax.function(test))
    return {syntax.last_key(test.comparators[0]) for test in lookups} - {""}


def goes_through(path: Path, names: Collection[str]) -> bool:
    return any(step.strip("[]'").rpartition(".")[2] in names for step in path)


def _counted(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.AugAssign(target=target, op=ast.Add(), value=ast.Constant(value=1)):
            is_numbered = isinstance(target, ast.Subscript) and not syntax.last_key(target)
            return vars(target)["value"] if is_numbered else target
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner, attr="append"), args=[given])):
            return owner if isinstance(given, ast.Constant) or getattr(given, "attr", "") == "shape" else None
    return None


def _printed_numbers(text: str) -> list[str]:
    return _NUMBER.findall(_DURATION.sub("", text))


def _reads_alike(expected: str, found: str) -> bool:
    """Durations aside, and up to one in a decimal's last digit."""

    def is_near(first: str, second: str) -> bool:
        last_digit = 10.0 ** -len(first.partition(".")[2]) if "." in first and "e" not in first else 0
        return first == second or abs(float(first) - float(second)) <= 1.5 * last_digit + _TOLERANCE * abs(float(first))

    first, second = _printed_numbers(expected), _printed_numbers(found)
    return len(first) == len(second) and all(map(is_near, first, second))


def _arrays_verdict(expected: Leaf, found: Leaf, result: Comparison) -> list[Path]:
    if expected.shape == found.shape:
        return result.agreed if _are_close(expected.data, found.data) else result.differing
    is_broadcast = 1 in (expected.data.size, found.data.size) or expected.data.size == found.data.size
    return result.doubtful if is_broadcast and _are_close(expected.data, found.data) else result.differing


def _are_close(expected: np.ndarray, found: np.ndarray) -> bool:
    if expected.dtype.kind in "biu" and found.dtype.kind in "biu":
        return bool(np.all(expected == found))
    tolerance = _HALF_TOLERANCE if np.float16 in (expected.dtype, found.dtype) else _TOLERANCE
    sizes = np.abs(expected[np.isfinite(expected)].astype(np.complex128))
    floor = _NEGLIGIBLE + tolerance * (np.mean(sizes) if sizes.size else 0) / 10  # rounding follows the typical size
    return bool(np.allclose(found, expected, rtol=tolerance, atol=floor, equal_nan=True))


def _distance(first: Leaf, second: Leaf) -> float:
    gaps = np.abs(first.data.astype(np.complex128) - second.data)
    alike = (first.data == second.data) | (np.isnan(first.data) & np.isnan(second.data))
    return float(np.max(np.where(alike, 0, np.nan_to_num(gaps, nan=np.inf, posinf=np.inf)), initial=0))
