"""An argument has a new shape on nearly every call.

JAX compiles one program for each shape. A sequence that grows, or batches of many lengths, pay for a compile on each
call. Pad to one length, or to a few, and mask what is padding.

It is a hint where the sizes multiply, as in a benchmark, or where there are only a few.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.families.recompile.rules._recompilation import recompilations, rows
from jaxdoctor.source.program import Program
from jaxdoctor.toolkit.fault import Fault

WRONG = """
import jax
import numpy as np

total = jax.jit(lambda xs: xs.sum())
totals = [total(np.ones(length)) for length in range(1, 9)]
"""

RIGHT = """
import jax
import numpy as np

total = jax.jit(lambda xs, length: xs.sum(where=np.arange(8) < length))
totals = [total(np.ones(8), length) for length in range(1, 9)]
"""

_FEWEST_GROWING = 6
_FEWEST_RAGGED = 10


def check(evidence: Evidence, program: Program) -> Iterator[Fault]:
    for retrace in recompilations(evidence, program):
        changing = [change for change in retrace.differing("type") if len(set(change.sizes)) > 2]
        if retrace.fact.is_fresh or not changing:
            continue
        first = changing[0]
        is_steady = len({after - before for before, after in pairwise(first.sizes)}) == 1
        multiplies = all(after >= 1.9 * before for before, after in pairwise(first.sizes))
        is_many = retrace.fact.traces >= (_FEWEST_GROWING if is_steady else _FEWEST_RAGGED)
        yield Fault(
            f"{retrace.headline}, since the shape of `{first.parameter}{first.within}` keeps changing",
            retrace.call,
            "one program for each shape",
            table=rows(changing),
            notes=[retrace.cost],
            advice="Pad to one size, or to a few such as powers of two, and mask what is padding.",
            severity=retrace.severity(is_many and not multiplies),
        )
