"""Recognises the error that Keras raises when `fit` is run again after it failed.

Keras takes a model's variables away while it runs a compiled step. If the step fails they are not put back, so running
the cell again fails before anything is traced, and it is the first error that shows the fault.
"""

from __future__ import annotations

from jaxdoctor.compat import libraries
from jaxdoctor.runtime.crash import Crash, crashes

NOTE = "the error before this one left the Keras model without its weights, so that one is explained; build it again"


def cause(crash: Crash, earlier: BaseException | None) -> tuple[Crash, ...]:
    """The crashes of the earlier error, if it emptied the model that this one stumbled on."""
    if earlier is None or not crash.calls or not crash.calls[-1].is_one_of(libraries.KERAS_READ_VARIABLE):
        return ()
    found = tuple(crashes(earlier))
    return found if any(_models(first) & _models(crash) for first in found) else ()


def _models(crash: Crash) -> set[int]:
    trainers = (call for call in crash.calls if (call.library, call.file) == ("keras", libraries.KERAS_TRAINER_FILE))
    return {id(call.locals["self"]) for call in trainers if "self" in call.locals}
