"""The public API. The magics and the command use the same `Run`, and add the trial."""

from __future__ import annotations

import sys
import traceback
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jaxdoctor.api.run import Run
    from jaxdoctor.report import Report


def watch() -> Run:
    """Watches a block: `with jaxdoctor.watch() as run: ...`, and then `run.report`. An exception passes through."""
    from jaxdoctor.api import context  # `%load_ext` imports this package, and must not pay for the engine
    from jaxdoctor.api.run import Run

    caller = sys._getframe(1)
    program = context.current_program()
    return Run(context.scope_of(caller), program, context.document_of([caller], program))


def diagnose(exception: BaseException) -> Report:
    """Explains an exception from its traceback. Nothing is run again."""
    from jaxdoctor.api import context
    from jaxdoctor.api.run import Run

    if not isinstance(exception, BaseException):
        raise TypeError(f"diagnose() takes an exception, not {type(exception).__name__}")
    frames = context.user_frames(frame for frame, _ in traceback.walk_tb(exception.__traceback__))
    program = context.current_program()
    run = Run(context.scope_of(frames[0]) if frames else {}, program, context.document_of(frames, program))
    run.finish(exception)
    return run.report
