"""A family outside the package brings a fact, a rule and an oracle, and the core needs no edit for it."""

from pathlib import Path

import pytest

from jaxdoctor import family

CELL = "import jax, jax.numpy as jnp\nscores = jax.jit(lambda x: jnp.clip(x, {bounds}))(jnp.arange(-3.0, 3.0))"


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    family.register("toy_family")
    yield
    family.unregister("toy_family")


def test_its_patch_is_verified_by_its_own_oracle(registered, book, patch, trial):
    report = book.watch(CELL.format(bounds="2, -2"))
    (finding,) = report.findings
    assert (finding.family, finding.rule) == ("empty-range", "swapped-bounds")
    flat = patch("no room", ("2, -2", "2, 2"), oracle="varies")
    (tried,) = trial(report, *finding.patches, flat).wait().patches
    assert (tried.title, tried.status, tried.evidence) == ("swap the bounds", "verified", "the results vary again")


def test_it_is_quiet_on_correct_code_and_can_be_silenced(registered, book):
    assert not book.watch(CELL.format(bounds="-2, 2")).findings
    silenced = book.watch(CELL.format(bounds="2, -2") + "  # jaxdoctor: ignore[empty-range]")
    assert (silenced.findings, silenced.notes) == ((), ())


def test_debugging_shows_why_a_patch_was_declined(registered, book, monkeypatch):
    assert not book.watch(CELL.format(bounds="*(2, -2)")).notes
    monkeypatch.setenv("JAXDOCTOR_DEBUG", "1")
    (note,) = book.watch(CELL.format(bounds="*(2, -2)")).notes
    assert note.endswith("was declined: the bounds are not written out in the call")


def test_the_trial_names_no_family():
    names = [declared.name for declared in family.families()]
    for path in Path(family.__file__).with_name("trial").rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        assert not [name for name in names if f'"{name}"' in text], path
