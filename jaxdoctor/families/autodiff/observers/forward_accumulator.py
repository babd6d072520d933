"""Reads the error of TensorFlow's `ForwardAccumulator` on a TensorArray."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from jaxdoctor.compat import libraries, messages
from jaxdoctor.evidence.core import Site
from jaxdoctor.families.autodiff.facts import AccumulatedTensorArray
from jaxdoctor.runtime import values
from jaxdoctor.runtime.observer import Observer, ObserverContext
from jaxdoctor.source.ownership import is_user_file


class ForwardAccumulator(Observer):
    def facts(self, context: ObserverContext) -> Iterator[AccumulatedTensorArray]:
        # TensorFlow cuts its own frames out of the traceback, and may leave only the text to go by.
        is_about_tensor_array = any(messages.TENSOR_ARRAY in crash.text for crash in context.crashes)
        if "tensorflow" not in sys.modules or not is_about_tensor_array:
            return
        calls = [call for crash in context.crashes for call in crash.calls]
        # AutoGraph runs a converted copy of the user's function, and keeps the original lines with the error.
        metadata = values.attributes(context.crashes[0].error).get("ag_error_metadata")
        converted = (
            Site(entry.filename, entry.function_name, entry.lineno, entry.lineno, entry.lineno)
            for entry in reversed(getattr(metadata, "translated_stack", ()))
            if is_user_file(entry.filename)
        )
        layers = [call.locals.get("self") for call in calls if call.is_one_of(libraries.KERAS_RNN_LOOP)]
        yield AccumulatedTensorArray(
            (*context.crashes[0].stack, *converted), type(layers[0]).__name__ if layers else None
        )
