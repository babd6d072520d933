"""A derivative that the code cannot support, or that is not a number."""

from jaxdoctor.family import Family

FAMILY = Family("autodiff", __name__, precedence=80)
