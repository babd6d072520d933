"""The branches of a cond or switch return different types."""

from jaxdoctor.family import Family

FAMILY = Family("branch-mismatch", __name__, precedence=40)
