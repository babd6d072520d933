"""State is stored or updated inside a transformation."""

from jaxdoctor.family import Family

FAMILY = Family("tracer-leak", __name__, precedence=30, lasts_in_trace="always")
