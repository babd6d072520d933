"""Python needs the value of something that is traced."""

from jaxdoctor.family import Family

FAMILY = Family("concretization", __name__, precedence=90)
