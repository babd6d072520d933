"""A static declaration does not fit the values that it is given."""

from jaxdoctor.family import Family

# First, since a miscounted static argument also surfaces as a leak, or as a tracer in an `if`.
FAMILY = Family("static-arg", __name__, precedence=10, follows_wrong_static=True)
