"""The axes given to vmap do not fit its arguments."""

from jaxdoctor.family import Family

FAMILY = Family("vmap-axes", __name__, precedence=60)
