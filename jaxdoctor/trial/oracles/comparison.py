"""Compares the results of two runs. Nothing is passed over: each value agrees, differs, or is named as a doubt."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from jaxdoctor.trial.oracles.results import Results
from jaxdoctor.trial.oracles.state import Leaf, Path, State

OTHER_FORM = math.inf  # the distance between values that differ in shape or structure
_TOLERANCE = 1e-4
_HALF_TOLERANCE = 3e-2
_RESIDUE = 1e-6  # of the largest value in sight: what float32 can leave where a result should be zero
_AMPLIFICATION = 1e3  # how much more than a rerun's own noise a real difference is
_NUMBER = re.compile(r"-?\d+\.?\d*(?:e[-+]?\d+)?|\bnan\b|\binf\b")
_NOT_A_RESULT = re.compile(r"\b0x[0-9a-f]+|dtype=[\w.]+")


@dataclass
class Comparison:
    """Values are named as the report names them."""

    agreed: int = 0  # the arrays and numbers that did
    disagreed: int = 0
    differing: dict[str, float] = field(default_factory=dict)  # and by how much, at most
    doubts: list[str] = field(default_factory=list)  # what could not be compared, or changed in form as a patch may
    skipped_calls: int = 0
    largest: float = 0.0  # of the magnitudes in the expected values

    @property
    def agrees(self) -> bool:
        return not self.differing and not self.doubts

    def is_residue(self, name: str) -> bool:
        return self.differing[name] <= self.largest * _RESIDUE

    def is_noise(self, name: str, nudged: Comparison) -> bool:
        """`nudged` compares the reference with a run of its own in which each result is off by a rounding error."""
        noise = nudged.differing.get(name, 0)
        return self.differing[name] <= noise * _AMPLIFICATION

    def add_state(self, expected: State, found: State, is_relevant: Callable[[Path], bool] = lambda _: True) -> None:
        for path, leaf in expected.items():
            if not is_relevant(path) or leaf.kind in ("function", "deleted"):
                continue
            owner, found_owner = expected.get(path[:-1]), found.get(path[:-1])
            if path in found:
                self.add(_spelled(path), leaf, found[path])
            elif owner and (found_owner is None or found_owner.kind != owner.kind or owner.kind == "function"):
                continue  # the owner's own verdict stands, and what a function closes over is a patch's to change
            elif owner and owner.kind in ("mapping", "sequence"):
                self._differs(_spelled(path))
            else:
                self.doubts.append(f"{_spelled(path)} is no longer set")
        for path in found.keys() - expected.keys():
            owner = expected.get(path[:-1])
            if owner and owner.kind == found[path[:-1]].kind == "mapping" and is_relevant(path):
                self.doubts.append(f"{_spelled(path)} is new")

    def add_leaves(self, name: str, expected: Sequence[Leaf], found: Sequence[Leaf]) -> None:
        """A patch may give out more than the original did, as when it threads state, but never less."""
        remaining = iter(found)
        if [leaf.shape for leaf in expected] == [leaf.shape for leaf in found]:
            for leaf, other in zip(expected, found, strict=True):
                self.add(name, leaf, other)
        elif not all(any(_agree(leaf, other) for other in remaining) for leaf in expected):
            self.doubts.append(f"{name} has another form")

    def add(self, name: str, expected: Leaf, found: Leaf) -> None:
        if unread := next((leaf for leaf in (expected, found) if leaf.kind == "unread"), None):
            self.doubts.append(f"{name} was not compared, since {unread.data}")
        elif expected.kind == "tracer":
            self.doubts.append(f"{name} holds a tracer in the original too, so it was not compared")
        elif found.kind == "deleted":  # donated, so the user has no value either
            pass
        elif expected.kind != found.kind:
            if found.kind in ("none", "tracer"):
                self._differs(name)
            else:
                self.doubts.append(f"{name} has another type")
        elif expected.kind == "array":
            self._add_arrays(name, expected, found)
        elif expected.kind == "text":
            if not _reads_alike(expected.data, found.data):
                self.doubts.append(f"{name} reads differently")
            else:
                self.agreed += "." in "".join(_NUMBER.findall(expected.data))
        elif expected.shape != found.shape:
            self._differs(name)

    def _add_arrays(self, name: str, expected: Leaf, found: Leaf) -> None:
        first, second = expected.data, found.data
        if first.dtype.kind not in "biu":
            self.largest = max(self.largest, float(np.max(_magnitudes(first), initial=0)))
        if expected.shape == found.shape:
            if _are_close(first, second):
                self.agreed += 1
            else:
                self._differs(name, _distance(first, second))
        elif (1 in (first.size, second.size) or first.size == second.size) and _are_close(first, second):
            self.doubts.append(f"{name} has another shape")
        else:
            self._differs(name)

    def _differs(self, name: str, distance: float = OTHER_FORM) -> None:
        self.disagreed += 1
        self.differing[name] = max(distance, self.differing.get(name, 0))


def compare(expected: Results, found: Results, is_relevant: Callable[[Path], bool]) -> Comparison:
    comparison = Comparison()
    comparison.add_state(expected.state, found.state, is_relevant)
    comparison.add_leaves("the cell's output", expected.shown, found.shown)
    if len(expected.calls) != len(found.calls):
        comparison.doubts.append(
            "its transformations are called another number of times, so their results were not compared"
        )
        return comparison
    for call, other in zip(expected.calls, found.calls, strict=True):
        if call.leaves is None or other.leaves is None:
            comparison.skipped_calls += 1
        else:
            comparison.add_leaves(f"the result of `{call.function}`", call.leaves, other.leaves)
    return comparison


def _spelled(path: Path) -> str:
    return f"`{''.join(path).partition('<')[0]}`"


def _agree(expected: Leaf, found: Leaf) -> bool:
    comparison = Comparison()
    comparison.add("", expected, found)
    return comparison.agrees


def _reads_alike(expected: str, found: str) -> bool:
    """Where there are numbers, only they count, up to one in a decimal's last digit."""

    def is_near(first: str, second: str) -> bool:
        mantissa, _, exponent = first.partition("e")
        last_digit = 10.0 ** (min(int(exponent or 0), 300) - len(mantissa.partition(".")[2])) if "." in first else 0
        slack = 1.5 * last_digit + _TOLERANCE * abs(float(first)) if "." in first + second else 0
        return first == second or abs(float(first) - float(second)) <= slack

    expected, found = _NOT_A_RESULT.sub("", expected), _NOT_A_RESULT.sub("", found)
    first, second = _NUMBER.findall(expected), _NUMBER.findall(found)
    return len(first) == len(second) and all(map(is_near, first, second)) if first else expected == found


def _are_close(expected: np.ndarray, found: np.ndarray) -> bool:
    if np.all(expected == found):
        return True
    if expected.dtype.kind in "biu" and found.dtype.kind in "biu":
        return False
    is_half = any(array.dtype.kind not in "biu" and array.dtype.itemsize <= 2 for array in (expected, found))
    tolerance = _HALF_TOLERANCE if is_half else _TOLERANCE
    # Rounding follows an array's typical size. The lower quartile is not swayed by a mask of -1e9.
    sizes = _magnitudes(expected)
    typical = np.quantile(sizes, 0.25) if sizes.size > 3 else 0
    return bool(np.allclose(_wide(found), _wide(expected), tolerance, 3 * tolerance * typical, equal_nan=True))


def _wide(array: np.ndarray) -> np.ndarray:
    return array if array.dtype.kind == "c" else array.astype(np.float64)


def _magnitudes(array: np.ndarray) -> np.ndarray:
    sizes = np.abs(_wide(array))
    return sizes[np.isfinite(sizes) & (sizes > 0)]


def _distance(first: np.ndarray, second: np.ndarray) -> float:
    first, second = _wide(first), _wide(second)
    is_alike = (first == second) | (np.isnan(first) & np.isnan(second))
    with np.errstate(invalid="ignore"):
        gaps = np.nan_to_num(np.abs(first - second), nan=sys.float_info.max)
    return float(np.max(np.where(is_alike, 0, gaps), initial=0))
