"""Records the keys that reach JAX's samplers as the compiled code runs, and not only as it is traced."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from types import FrameType
from typing import Any

import jax
import numpy as np

from jaxdoctor.report import Origin
from jaxdoctor.runtime import frames, internals

_MOST_PER_PLACE = 2000


@dataclass(frozen=True)
class LoggedDraw:
    stack: tuple[tuple[Origin, int], ...]  # the user's lines, innermost first
    key: bytes
    is_split: bool
    is_extra: bool  # made when the trial ran a statement once more
    is_checkpointed: bool  # a gradient makes it a second time


class Recorder(functools.partial[None]):
    """A callback of ours, as against one of the user's."""


class DrawLog:
    def __init__(self, line: Callable[[str, int], tuple[Origin, int] | None]) -> None:
        self._line = line
        self._draws: dict[tuple[tuple[Origin, int], ...], list[LoggedDraw]] = {}
        self._count = self._counted = 0
        self._is_extra = False
        internals.on_draw(self._on_draw)
        internals.batch_callbacks(lambda callback: isinstance(callback, Recorder))

    def has_grown(self) -> bool:
        jax.effects_barrier()
        before, self._counted = self._counted, self._count
        return self._count > before

    def begin_again(self) -> bool:
        """Whether some line drew only once, so that running it again has something to show."""
        self._is_extra = True
        return any(len(draws) == 1 for draws in self._draws.values())

    def finish(self) -> tuple[LoggedDraw, ...]:
        jax.effects_barrier()
        return tuple(draw for draws in self._draws.values() for draw in draws)

    def _on_draw(self, name: str, key: Any, caller: FrameType) -> Any:
        lines = (self._line(frame.f_code.co_filename, frame.f_lineno) for frame in frames.outward(caller))
        if stack := tuple(filter(None, lines)):
            around = (frames.transformation_of(frame.f_code) for frame in frames.outward(caller))
            record = Recorder(self._record, stack, name == "split", "jax.checkpoint" in around)
            if internals.is_tracing():
                jax.debug.callback(record, jax.random.key_data(key))
            else:
                record(jax.random.key_data(key))
        return key

    def _record(self, stack: tuple[tuple[Origin, int], ...], is_split: bool, is_checkpointed: bool, keys: Any) -> None:
        self._count += 1
        draws = self._draws.setdefault(stack, [])
        rows = np.asarray(keys).reshape(-1, keys.shape[-1])[: _MOST_PER_PLACE - len(draws)]
        draws += [LoggedDraw(stack, row.tobytes(), is_split, self._is_extra, is_checkpointed) for row in rows]
