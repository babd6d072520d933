"""An array is treated as if it could change in place."""

from jaxdoctor.family import Family

FAMILY = Family("in-place", __name__, precedence=70, lasts_in_trace="unless the caller is cited")
