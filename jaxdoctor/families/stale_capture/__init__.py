"""A compiled function keeps an old value of something that it reads."""

from jaxdoctor.family import Family

# A patch for a stale value may trace anew on purpose, and its note says so.
FAMILY = Family("stale-capture", __name__, precedence=100, tolerates=("recompile",))
