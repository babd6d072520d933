"""What can still be said of a JAX error whose cause no rule finds."""

from jaxdoctor.family import Family

FAMILY = Family("unexplained", __name__, precedence=1000, is_fallback=True)
