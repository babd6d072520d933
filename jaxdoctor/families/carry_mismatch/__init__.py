"""A loop's carry changes shape, dtype or structure."""

from jaxdoctor.family import Family

FAMILY = Family("carry-mismatch", __name__, precedence=50)
