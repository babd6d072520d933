"""The bounds of a clip leave no room. This family lies outside the package, and shows all that one needs."""

from jaxdoctor.family import Family

FAMILY = Family("empty-range", __name__, precedence=500, oracles={"varies": f"{__name__}.oracle:results_vary"})
