"""Reads the error of TensorFlow's `ForwardAccumulator` on a TensorArray."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from jaxdoctor.evidence.core import Site
from jaxdoctor.families.autodiff.facts import AccumulatedTensorArray
from jaxdoctor.runtime import values
from jaxdoctor.runtime.observer import Observer, ObserverContext
from jaxdoctor.source.ownership import is_user_file


class ForwardAccumulator(Observer):
    def facts(self, context: ObserverContext) -> Iterator[AccumulatedTensorArray]:
        # TensorFlow cuts its own frames out of the traceback, and may leave only the text to go by.
        if "tensorflow" not in sys.modules or not any("dtype: 'variant'" in each.text for each in context.crashes):
            return
        calls = [call for crash in context.crashes for call in crash.calls]
        # AutoGraph runs a converted copy of the user's function, and keeps the original lines with the error.
        metadata = values.attributes(context.crashes[0].error).get("ag_error_metadata")
        converted = (
            Site(each.filename, each.function_name, each.lineno, each.lineno, each.lineno)
            for each in reversed(getattr(metadata, "translated_stack", ()))
            if is_user_file(each.filename)
        )
        layers = [call.locals.get("self") for call in calls if call.library == "keras" and call.name == "inner_loop"]
        yield AccumulatedTensorArray(
            (*context.crashes[0].stack, *converted), type(layers[0]).__name__ if layers else None
        )
