"""With JAXDOCTOR_DEBUG=1, jaxdoctor's own failures show their tracebacks, and declined patches their reasons."""

from __future__ import annotations

import os
import traceback


def is_on() -> bool:
    return os.environ.get("JAXDOCTOR_DEBUG") == "1"


def described(error: BaseException) -> str:
    """For a note in the report: one line, unless debugging."""
    return f"{error!r}\n{''.join(traceback.format_exception(error)).rstrip()}" if is_on() else repr(error)
