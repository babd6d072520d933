"""The table of transformations agrees with the libraries that it describes."""

import importlib
import inspect

import pytest

from jaxdoctor import transforms


def imported(name):
    module, _, attribute = name.rpartition(".")
    return getattr(importlib.import_module(module), attribute)


@pytest.mark.parametrize("row", transforms.TABLE.values(), ids=transforms.TABLE)
def test_slots_match_the_signature_in_jax(row):
    parameters = inspect.signature(imported(row.name)).parameters
    slots = set(enumerate(parameters))
    assert {position for position, _ in row.functions} == {position for position, _ in slots & set(row.functions)}
    assert set(row.operands) <= slots
    assert len(row.parameters) == len(row.operands)
    assert row.stacked in (None, *row.operands)
    assert {*row.static_options[:1], *row.layout_options} <= parameters.keys()
    if row.first_vararg:
        assert list(parameters.values())[row.first_vararg].kind is inspect.Parameter.VAR_POSITIONAL


@pytest.mark.parametrize("row", transforms.TABLE.values(), ids=transforms.TABLE)
def test_every_alias_leads_back_to_its_row(row):
    assert all(transforms.lookup(name) is row for name in (row.name, *map(row.alias, row.libraries)))


@pytest.mark.parametrize("name", ["jax.tree.map", "jax.numpy.linalg.cond", "flax.nnx.map", "numba.jit", "jit"])
def test_a_namesake_is_no_transformation(name):
    assert transforms.lookup(name) is None
