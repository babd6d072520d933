"""Randomness does not advance under a trace."""

from jaxdoctor.family import Family

FAMILY = Family("frozen-random", __name__, precedence=20, lasts_in_trace="always")
