"""What is read from bytecode means the same on every version of Python."""

import pytest

TABLES = """
import jax
rates, sizes, wide = [0.5, 0.1], {"batch": 4, "seen": 0}, list(range(400))
@jax.jit
def scale(x):
    return x * rates[0] * sizes["batch"] * wide[300] * wide[-1]
scale(1.0)
"""


@pytest.mark.parametrize("change", ["rates[0] = 2.0", "sizes['batch'] = 8", "wide[300] = 0", "wide[-1] = 0"])
def test_an_item_that_the_function_reads_goes_stale(book, change):
    (finding,) = book.watch(f"{TABLES}{change}\nscale(1.0)").findings
    assert finding.family == "stale-capture"


@pytest.mark.parametrize("change", ["rates[1] = 2.0", "sizes['seen'] += 1", "wide[299] = 0"])
def test_an_item_beside_it_may_change(book, change):
    assert book.watch(f"{TABLES}{change}\nscale(1.0)").findings == ()


def test_a_slice_is_read_as_the_whole_list(book):
    cell = "import jax\nrates = [0.5, 0.1]\ntotal = jax.jit(lambda x: x * sum(rates[0:1]))\ntotal(1.0)\n"
    (finding,) = book.watch(cell + "rates[0] = 2.0\ntotal(1.0)").findings
    assert finding.family == "stale-capture"


def test_all_over_a_generator_is_blamed_as_a_call(book):
    cell = "import jax\ndef inside(margins):\n    assert all(n > 0 for n in margins.shape)\n"
    report = book.watch(cell + "    return all(m >= 0 for m in margins)\njax.jit(inside)(jax.numpy.ones(2))")
    (finding,) = report.findings
    assert (finding.span.start, finding.span.end, bool(finding.patches)) == ((4, 11), (4, 39), True)
