"""A copy of some objects as they are during a trace, to be rebuilt later with values in place of the tracers."""

from __future__ import annotations

import io
import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from types import CellType, FunctionType, ModuleType
from typing import Any

from jaxdoctor.runtime import frames, values


class Frozen:
    """Raises where pickle would. Arrays, classes and libraries' functions are shared, and all else is copied."""

    def __init__(self, value: Any) -> None:
        stream = io.BytesIO()
        pickler = _Pickler(stream)
        pickler.dump(value)
        self._pickle, self._shared = stream.getvalue(), pickler.shared
        self.tracers = [part for part in self._shared if values.is_tracer(part)]
        # The bytes that this keeps alive, by id, since many copies may share one array.
        self.sizes = {id(part): part.nbytes for part in self._shared if type(part).__name__ == "ArrayImpl"}
        self.sizes[id(self)] = len(self._pickle)

    @property
    def signature(self) -> tuple[Any, ...]:
        return tuple(filter(None, map(values.array_type, self._shared)))

    def thaw(self, arrays: Mapping[int, Any]) -> Any:
        """`arrays` holds what is to stand for each tracer, by the tracer's id."""
        return _Unpickler(self._pickle, [arrays.get(id(part), part) for part in self._shared]).load()


@dataclass(frozen=True)
class _Template:
    function: FunctionType


class _Pickler(pickle.Pickler):
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self.shared: list[Any] = []

    def persistent_id(self, value: Any) -> int | None:
        is_jax = type(value).__module__.partition(".")[0] in ("jax", "jaxlib") and not isinstance(
            value, partial | tuple
        )
        if is_jax or (isinstance(value, type | ModuleType | FunctionType | _Template) and not _is_closure(value)):
            self.shared.append(value)
            return len(self.shared) - 1
        return None

    def reducer_override(self, value: Any) -> Any:
        if values.is_instance(value, "keras", "Layer"):
            raise pickle.PicklingError("a Keras layer pickles by saving itself, without its traced state")
        if _is_closure(value):
            state = values.closed_over(value), value.__defaults__, value.__kwdefaults__
            return _empty_function, (_Template(value),), state, None, None, _fill_function
        return NotImplemented


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, shared: list[Any]) -> None:
        super().__init__(io.BytesIO(data))
        self._shared = shared

    def persistent_load(self, index: int) -> Any:
        return self._shared[index]


def _is_closure(value: Any) -> bool:
    return type(value) is FunctionType and "<locals>" in value.__code__.co_qualname and frames.is_user(value.__code__)


def _empty_function(template: _Template) -> FunctionType:
    code = template.function.__code__
    return FunctionType(code, template.function.__globals__, closure=tuple(CellType() for _ in code.co_freevars))


def _fill_function(function: FunctionType, state: tuple[dict[str, Any], Any, Any]) -> None:
    variables, function.__defaults__, function.__kwdefaults__ = state
    cells = values.closure(function)
    for name, value in variables.items():
        cells[name].cell_contents = value
