"""Records the calls of the functions that a patch changes, as the compiled code runs, and gives them to the original.

Each call is judged on its own arguments, so a long loop need not run uncompiled, and rounding cannot build up.
"""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdoctor.runtime import internals, values
from jaxdoctor.runtime.hooks import AnyFunction
from jaxdoctor.trial.oracles.comparison import Comparison
from jaxdoctor.trial.oracles.draws import Recorder
from jaxdoctor.trial.oracles.frozen import Frozen
from jaxdoctor.trial.oracles.state import Leaf, Reader, State

_MOST_BYTES = 256 * 2**20
_RECORD_BYTES = 4096  # what a record costs besides its arrays


class NotRecordable(BaseException):
    """The calls cannot be compared one by one, so the run need not go on."""


@dataclass
class CallCheck:
    made: Counter[str] = field(default_factory=Counter)  # by function
    compared: Counter[str] = field(default_factory=Counter)
    comparison: Comparison = field(default_factory=Comparison)


@dataclass
class _Trace:
    """One run of a changed function's Python. The compiled code may then make any number of calls."""

    name: str
    before: Frozen  # both bodies, and the arguments
    after: Frozen  # the result, the arguments and the closure
    tracers: list[Any]
    is_differentiated: bool = False


@dataclass(frozen=True)
class _Record:
    trace: _Trace
    arrays: list[np.ndarray]  # one for each tracer, with an axis in front for each `vmap`
    batch: tuple[int, ...]  # the sizes of those axes

    @property
    def sizes(self) -> dict[int, int]:
        own = _RECORD_BYTES + sum(array.nbytes for array in self.arrays)
        return {id(self): own} | self.trace.before.sizes | self.trace.after.sizes


class CallLog:
    def __init__(self) -> None:
        self.deadline = math.inf  # no alarm can stop a compiled loop, but its next callback can
        self._check = CallCheck()
        self._is_recording = True
        self._records: list[_Record] = []  # every `_stride`th
        self._stride, self._seen, self._bytes = 1, 0, 0
        self._held: set[int] = set()  # the ids of what `_bytes` counts
        self._ends: dict[object, list[_Record]] = {}  # the first and last for each function and signature
        internals.batch_callbacks(lambda callback: isinstance(callback, Recorder))

    def call(self, name: str, original: AnyFunction, patched: AnyFunction, arguments: tuple[Any, ...]) -> Any:
        if not self._is_recording:
            return patched(*arguments)
        before = _frozen((original, patched, arguments))
        result = patched(*arguments)
        after = _frozen((result, arguments, original))
        trace = _Trace(name, before, after, list({id(x): x for x in (*before.tracers, *after.tracers)}.values()))
        signature = name, before.signature
        if trace.tracers:
            jax.debug.callback(Recorder(self._record, trace, signature), *map(_key_data, trace.tracers))
            _on_derivative(trace, [tracer for tracer in after.tracers if _is_float(tracer)])
        else:
            self._record(trace, signature)
        return result

    def check(self, seconds: float, outside: Callable[[], State]) -> CallCheck:
        """Call this once all is uncompiled. `outside` reads the state that no argument holds, which must not change."""
        self._is_recording = False
        check, deadline, initial = self._check, time.monotonic() + seconds, outside()

        def require_no_effects() -> None:
            if not _is_unchanged(initial, outside()):
                check.comparison.doubts.append("the function has effects beyond its arguments")

        for number, (record, index) in enumerate(self._sample()):
            try:
                _compare(record, index, check.comparison)
            except Exception as error:
                check.comparison.doubts.append(f"the original `{record.trace.name}` raises {type(error).__name__}")
            check.compared[record.trace.name] += 1
            if not number:  # a later call could put back what this one changed
                require_no_effects()
            if not check.comparison.agrees or time.monotonic() > deadline:
                break
        require_no_effects()
        return check

    def _record(self, trace: _Trace, signature: object, *arrays: Any) -> None:
        if time.monotonic() > self.deadline:
            raise TimeoutError
        pairs = zip(arrays, trace.tracers, strict=True)
        batch = np.broadcast_shapes(*(x.shape[: x.ndim - tracer.ndim - _is_key(tracer)] for x, tracer in pairs))
        record = _Record(trace, [np.array(array) for array in arrays], batch)
        self._check.made[trace.name] += math.prod(batch)
        self._ends.setdefault(signature, [record, record])[1] = record
        if self._seen % self._stride == 0:
            self._keep(record)
        self._seen += 1
        if self._bytes > _MOST_BYTES and len(self._records) > 1:
            thinned, self._stride = self._records[::2], 2 * self._stride
            self._records, self._held, self._bytes = [], set(), 0
            for kept in thinned:
                self._keep(kept)

    def _keep(self, record: _Record) -> None:
        sizes = record.sizes
        self._records.append(record)
        self._bytes += sum(sizes[part] for part in sizes.keys() - self._held)
        self._held.update(sizes)

    def _sample(self) -> Iterator[tuple[_Record, tuple[int, ...]]]:
        """Every recorded call once: the first and the last of each signature, and then the rest in a random order."""
        ends = [record for pair in self._ends.values() for record in pair]
        records = list({id(record): record for record in (*ends, *self._records)}.values())
        starts = np.cumsum([0, *(math.prod(record.batch) for record in records)])
        count = len(set(map(id, ends)))
        edges = {
            edge for at in range(count) if starts[at] < starts[at + 1] for edge in (starts[at], starts[at + 1] - 1)
        }
        rest = np.random.default_rng(0).choice(starts[-1], min(starts[-1], 2**20), replace=False)
        for position in (*sorted(edges), *(position for position in rest.tolist() if position not in edges)):
            at = int(np.searchsorted(starts, position, side="right")) - 1
            yield records[at], tuple(map(int, np.unravel_index(position - starts[at], records[at].batch)))


def _frozen(value: Any) -> Frozen:
    try:
        return Frozen(value)
    except Exception as error:
        raise NotRecordable from error


def _on_derivative(trace: _Trace, tracers: list[Any]) -> None:
    """A trace can be differentiated long after its Python ran, and only a derivative rule is told."""

    def rule(primals: Any, _: Any) -> Any:
        trace.is_differentiated = True
        return (), ()

    marker = jax.custom_jvp(lambda *_: ())
    marker.defjvp(rule)
    marker(*tracers)


def _compare(record: _Record, index: tuple[int, ...], comparison: Comparison) -> None:
    trace = record.trace
    pairs = zip(trace.tracers, record.arrays, strict=True)
    arrays = {id(tracer): _example(tracer, array, index) for tracer, array in pairs}
    original, _, arguments = trace.before.thaw(arrays)
    names = (f"{trace.name}()", "its arguments", "its closure")
    expected = Reader().read(dict(zip(names, (original(*arguments), arguments, original), strict=True)))
    found = Reader().read(dict(zip(names, trace.after.thaw(arrays), strict=True)))
    comparison.add_state(expected, found)
    if any(_precision(found[path]) < _precision(expected[path]) for path in expected.keys() & found.keys()):
        comparison.doubts.append("it returns a narrower type, which its callers may compute differently with")
    if trace.is_differentiated and comparison.agrees:  # a `where` can keep each value, and make the gradient NaN
        expected, found = (Reader().read({f"grad({trace.name})": _slope(trace, arrays, side)}) for side in (0, 1))
        comparison.add_state(expected, found)


def _precision(leaf: Leaf) -> tuple[int, int]:
    """Python's own numbers take their width from the arrays that they meet, so 32 bits count as all."""
    if leaf.kind != "array":
        return 0, 0
    return {"b": 1, "u": 2, "i": 2, "c": 4}.get(leaf.data.dtype.kind, 3), min(leaf.data.dtype.itemsize, 4)


def _slope(trace: _Trace, arrays: Mapping[int, Any], side: int) -> Any:
    """The gradient of a fixed random mix of the results, for the original body (0) or the patched one (1)."""

    def mix(inputs: dict[int, Any]) -> Any:
        *bodies, arguments = trace.before.thaw({**arrays, **inputs})
        generator = np.random.default_rng(0)
        results = [
            leaf
            for leaf in jax.tree.leaves(bodies[side](*arguments))
            if values.array_type(leaf) or type(leaf) in (int, float, bool)
        ]
        weighted = ((leaf, generator.uniform(0.5, 1.5, jnp.shape(leaf))) for leaf in results)
        return sum((jnp.real(leaf * weights).sum() for leaf, weights in weighted if _is_float(leaf)), start=0.0)

    inputs = {id(tracer): arrays[id(tracer)] for tracer in trace.before.tracers if _is_float(tracer)}
    (slope,) = jax.vjp(mix, inputs)[1](jnp.ones((), float))
    return [slope[key] for key in inputs]


def _example(tracer: Any, array: np.ndarray, index: tuple[int, ...]) -> Any:
    value = array[tuple(min(position, size - 1) for position, size in zip(index, array.shape, strict=False))]
    if _is_key(tracer):
        return jax.random.wrap_key_data(value, impl=jax.random.key_impl(tracer))
    return jnp.asarray(value.item() if tracer.aval.weak_type and not tracer.ndim else value)


def _is_unchanged(before: State, after: State) -> bool:
    return before.keys() == after.keys() and all(
        leaf.kind == after[path].kind and np.asarray(leaf.data).tobytes() == np.asarray(after[path].data).tobytes()
        for path, leaf in before.items()
    )


def _is_key(array: Any) -> bool:
    return bool(jax.dtypes.issubdtype(array.dtype, jax.dtypes.prng_key))


def _is_float(value: Any) -> bool:
    return bool(jax.dtypes.issubdtype(getattr(value, "dtype", type(value)), jnp.inexact))


def _key_data(array: Any) -> Any:
    return jax.random.key_data(array) if _is_key(array) else array
