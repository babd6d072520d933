"""One PRNG key is used twice."""

from jaxdoctor.family import Family

FAMILY = Family(
    "key-reuse",
    __name__,
    precedence=110,
    oracles={"draws": f"{__name__}.oracle:no_key_used_twice"},
    lasts_in_trace="unless the caller is cited",
)
