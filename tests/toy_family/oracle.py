"""An empty range makes an array constant, so a right patch must leave none that is."""

from jaxdoctor.toolkit.oracle import Verdict, patched_results, runs


def results_vary(check):
    leaves = patched_results(check).state.values()
    arrays = [leaf.data for leaf in leaves if leaf.kind == "array" and leaf.data.size > 1]
    if not arrays:
        return runs("the cell leaves no array to look at")
    if any(array.min() == array.max() for array in arrays):
        return Verdict("rejected", "a result is still constant")
    return Verdict("verified", "the results vary again")
