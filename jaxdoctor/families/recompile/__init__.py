"""A function is traced again and again for an avoidable reason."""

from jaxdoctor.family import Family

FAMILY = Family("recompile", __name__, precedence=120, follows_wrong_static=True)
