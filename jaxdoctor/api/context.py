"""Finds the code and the names that a call of the API is about: a script's, or an IPython session's."""

from __future__ import annotations

import linecache
import sys
import traceback
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from types import FrameType
from typing import Any

from jaxdoctor.compat import libraries
from jaxdoctor.source.document import Document
from jaxdoctor.source.ownership import is_user_file
from jaxdoctor.source.program import Program, program_of

_MOST_TRAILING_NEWLINES = 8


def current_program() -> Program:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell_program(shell) if shell else Program()


def shell_program(shell: Any) -> Program:
    """The cells that an IPython shell has run so far."""
    program, history = Program(), shell.history_manager
    cell_ids = libraries.colab_cell_ids(history)
    for count, (raw, transformed) in enumerate(zip(history.input_hist_raw, history.input_hist_parsed, strict=False)):
        if raw.strip():
            text, filename = _as_it_ran(shell, count, raw, transformed)
            cell = program.add_cell(count, text, filename, cell_ids.get(raw))
            cell.failed = count in getattr(history, "exceptions", ())
    if (error := last_error()) and (latest := cell_that_raised(error, program)) and not latest.failed:
        _run_that_raised(error, latest, shell.last_execution_result).failed = True
    return program


def last_error() -> BaseException | None:
    """Colab leaves a wrapper of its own in place of an `ImportError`, so that error is made anew."""
    kind, error = getattr(sys, "last_type", None), getattr(sys, "last_value", None)
    if error is None or kind is None or isinstance(error, kind):
        return error
    original: BaseException = kind.__new__(kind, str(error))
    return original.with_traceback(getattr(sys, "last_traceback", None))


def cell_that_raised(error: BaseException | None, program: Program) -> Document | None:
    if error is None or error.__traceback__ is None:
        return None
    first = error.__traceback__.tb_frame
    # A magic such as `%time` may have caught the error below the cell's own frame.
    frames = (frame for frame, _ in (*traceback.walk_tb(error.__traceback__), *traceback.walk_stack(first)))
    latest = _cell_of([frame for frame in frames if frame.f_code.co_qualname == "<module>"], program)
    # Runs of the same text share a file name, and a later one may have succeeded.
    failed = (run for run in reversed(program.history) if latest and run.filename == latest.filename and run.failed)
    return next(failed, latest)


def user_frames(frames: Iterable[FrameType]) -> list[FrameType]:
    return [frame for frame in frames if is_user_file(frame.f_code.co_filename)]


def document_of(frames: list[FrameType], program: Program) -> Document | None:
    """The cell or file that the first of some frames runs."""
    return (_cell_of(frames[:1], program) or program.file(frames[0].f_code.co_filename)) if frames else None


def scope_of(frame: FrameType) -> Mapping[str, Any]:
    return frame.f_globals if frame.f_locals is frame.f_globals else _FunctionScope(frame)


class _FunctionScope(Mapping[str, Any]):
    """Reads the frame anew each time, since before Python 3.13 its `f_locals` is only a copy."""

    def __init__(self, frame: FrameType) -> None:
        self._frame = frame

    def __getitem__(self, name: str) -> Any:
        return self._names()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())

    def _names(self) -> Mapping[str, Any]:
        return ChainMap(self._frame.f_locals, self._frame.f_globals)


def _cell_of(frames: list[FrameType], program: Program) -> Document | None:
    latest = {cell.filename: cell for cell in program.history}
    return next(filter(None, (latest.get(frame.f_code.co_filename) for frame in frames)), None)


def _run_that_raised(error: BaseException, latest: Document, previous_result: Any) -> Document:
    """Of the runs of one text. Before IPython 9 the history does not say which failed."""
    if previous_result is not None and previous_result.error_in_exec is error:
        return latest
    history = program_of(latest).history
    runs = [run for run in history if run.filename == latest.filename]
    if previous_result is not None and previous_result.success and previous_result.execution_count == latest.cell:
        runs = runs[:-1] or runs
    # A run that came after a function was defined anew would not have the old one in its traceback.
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if home := _cell_of([frame], program_of(latest)):
            since = history[history.index(home) + 1 :]
            if edit := next((run for run in since if f"def {frame.f_code.co_name}(" in run.text), None):
                runs = [run for run in runs if history.index(run) < history.index(edit)] or runs
    return runs[-1]


def _as_it_ran(shell: Any, count: int, raw: str, transformed: str) -> tuple[str, str]:
    """A cell's text and file name. The name is a hash of the text, whose last newlines the history has dropped."""
    for ending in ("\n" * length for length in range(_MOST_TRAILING_NEWLINES)):
        filename = shell.compile.get_code_name(raw + ending, transformed + ending, count)
        if filename in linecache.cache:
            return raw + ending, filename
    return raw, f"<cell {count}>"
