"""What is read from a run, and what counts as a difference."""

import collections
import datetime
import decimal

import jax.numpy as jnp
import numpy as np
import pytest

from jaxdoctor.trial.oracles import state
from jaxdoctor.trial.oracles.comparison import Comparison
from jaxdoctor.trial.oracles.state import Reader


def compared(expected, found):
    comparison = Comparison()
    comparison.add_state(Reader().read({"x": expected}), Reader().read({"x": found}))
    return comparison


def changed(array, index, value):
    copy = np.array(array)
    copy[index] = value
    return copy


WIDE = np.ones((512, 512), "float32")
MASKED = np.where(np.tri(8) > 0, 0.5, -1e9)


@pytest.mark.parametrize(
    ("expected", "found"),
    [
        (np.array([3e-12, 5e-12]), np.array([3e-12, 6e-12])),
        (WIDE, changed(WIDE, (301, 511), 1.01)),
        (MASKED, changed(MASKED, (3, 1), 0.6)),
        (list(range(5000)), [*range(4999), 0]),
        ({"a": 1.0, "b": 2.0}, {"a": 1.0}),
        (collections.Counter("aab"), collections.Counter("abb")),
        ({1.5, 2.5}, {1.5, 3.5}),
        (np.array([1.0, "a"], object), np.array([2.0, "a"], object)),
        (datetime.timedelta(seconds=3), datetime.timedelta(seconds=4)),
        (jnp.array([1.0, 2.0], jnp.bfloat16) * 1e20, jnp.array([1.0, 3.0], jnp.bfloat16) * 1e20),
        (np.array([1.0, 2.0]), np.array([1.0, np.nan])),
    ],
)
def test_a_difference_is_seen_wherever_it_lies(expected, found):
    assert compared(expected, expected).agrees
    assert compared(expected, found).differing


def test_a_data_frame_is_compared_by_its_contents():
    pandas = pytest.importorskip("pandas")
    first, again, other = (pandas.DataFrame({"name": ["a", "b"], "mean": [1.0, last]}) for last in (2.0, 2.0, 2.1))
    assert compared(first, again).agrees and compared(first, again).agreed
    assert list(compared(first, other).differing) == ["`x`"]


def test_rounding_and_the_order_of_keys_are_no_difference():
    weights = {f"w{number}": np.float32([number, -3e-7]) for number in range(400)}
    assert compared(weights, {name: weights[name] * np.float32(1 + 2e-7) for name in sorted(weights)}).agrees


def test_what_cannot_be_compared_is_named(monkeypatch):
    assert compared([memoryview(b"a")], [memoryview(b"a")]).doubts == [
        "`x[0]` was not compared, since a `memoryview` cannot be read"
    ]
    assert compared(decimal.Decimal("1.5"), decimal.Decimal("2.5")).doubts == ["`x` reads differently"]
    monkeypatch.setattr(state, "MOST_BYTES", 10_000)
    endless = []
    endless.append(endless)
    assert compared(endless, endless).doubts == ["`x` was not compared, since it is too large"]


def counter(labelled):
    total = 3
    if labelled:
        label = "steps"
    return lambda: (label, total)


def test_a_closure_is_read_though_one_variable_is_unassigned():
    found = Reader().read({"count": counter(labelled=False)})
    assert found["count", ".total"].data == 3
    assert ("count", ".label") not in found
