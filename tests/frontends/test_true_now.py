"""What a report says is true of the kernel as it is now."""

import pytest

from tests.frontends.faults import CRASH, METER

NOISY = "import random\ndef noisy(x):\n    return x + random.random()\n"
BRANCH = "def sign(x):\n    return 1 if x > 0 else -1\n"


def places(cell):
    return [(finding.span.cell, finding.span.line) for finding in cell.report.findings]


@pytest.mark.stacks
@pytest.mark.parametrize(
    "use",
    [
        "rolls = [roll(1.0), roll(1.0)]",
        "rolls = [jax.jit(noisy)(1.0) for _ in range(2)]",
        "total, _ = jax.lax.scan(body, 0.0, length=3)",
    ],
)
def test_a_finding_stays_while_its_trace_is_reused(session, use):
    body = "def body(x, _):\n    return x + random.random(), None"
    session.run(f"%jaxdoctor on\n{NOISY}roll = jax.jit(noisy)\n{body}", cell_id="define")
    first = session.run(use, cell_id="use")
    for text in (use, f"# a wrong fix\nrandom.seed(0)\n{use}"):
        again = session.run(text, cell_id="use")
        assert (places(again), again.report.traces, again.report.notes) == (places(first), 0, ())
        assert {span.cell for span in again.report.findings[0].spans()}.isdisjoint({first.count})
        assert len(again.report.patches) == len(first.report.patches)
    assert session.run("rolls = [noisy(1.0), noisy(1.0)]", cell_id="use").bundles == []


def test_a_finding_that_cannot_be_seen_again_is_not_erased_in_silence(session):
    session.run(f"%jaxdoctor on\n{NOISY}roll = jax.jit(noisy)", cell_id="define")
    assert places(session.run("roll(1.0), roll(1.0)", cell_id="use"))
    session.run("%jaxdoctor off")
    session.run("unwatched = True")
    session.run("%jaxdoctor on\n%config JaxDoctor.trial = True")
    again = session.run("roll(1.0), roll(1.0)", cell_id="use")
    assert "not examined again: `roll`" in again.versions[0].notes[0]
    assert [finding.family for finding in again.report.findings] == ["frozen-random"]


def test_a_finding_goes_with_its_fault(session):
    session.run(f"%jaxdoctor on\n{NOISY}roll = jax.jit(noisy)\nclean = jax.jit(lambda x: x + 1)", cell_id="define")
    assert places(session.run("roll(1.0), roll(1.0), clean(1.0)", cell_id="use"))
    assert session.run("%%jaxdoctor\nclean(1.0)").report.findings == ()
    session.run("def noisy(x):\n    return x + 0.5\nroll = jax.jit(noisy)", cell_id="define")
    assert session.run("roll(1.0), roll(1.0)", cell_id="use").of("display_data") == []


def test_a_fault_that_the_caller_mends_does_not_stay(session):
    session.run("%jaxdoctor on\ndraw = jax.jit(lambda key: jax.random.normal(key))\nkey = jax.random.key(0)")
    assert places(session.run("a = draw(key)\nb = draw(key)", cell_id="use"))
    mended = session.run("one, two = jax.random.split(jax.random.key(1))\na = draw(one)\nb = draw(two)", cell_id="use")
    assert [finding for version in mended.versions for finding in version.findings] == []


def test_an_edit_that_was_never_compiled_does_not_read_as_a_fix(session):
    session.run(f"%jaxdoctor on\n{NOISY}", cell_id="define")
    session.run("roll = jax.jit(noisy)")
    assert places(session.run("roll(1.0), roll(1.0)", cell_id="use"))
    session.run(NOISY.replace("random.random()", "0.5"), cell_id="define")
    report = session.run("roll(1.0), roll(1.0)", cell_id="use").report
    assert [finding.rule for finding in report.findings] == ["old-definition"]
    assert "reuses a faulty trace of `noisy`" in report.notes[0]


def test_a_second_function_behind_the_same_helper_line_gets_its_own_finding(session):
    helper = session.run("%jaxdoctor on\nseen = []\ndef log(x):\n    seen.append(x)", cell_id="helper")
    for name in ("first", "second"):
        cell = session.run(f"def {name}(x):\n    log(x)\ny = jax.jit({name})(1.0)", cell_id=name)
        assert places(cell) == [(helper.count, 4)]
    assert session.run("y = jax.jit(second)(jnp.ones(2))", cell_id="third").bundles == []


@pytest.mark.stacks
def test_a_function_that_was_watched_is_never_said_to_have_been_compiled_before(session):
    session.run("inner = jax.jit(lambda x: x + 1)\nouter = jax.jit(lambda x: inner(x))\nearly = jax.jit(lambda x: -x)")
    session.run("other = jax.jit(lambda x: 2 * x)\nx = jnp.ones(2)\nearly(x)")
    session.run("%%jaxdoctor\n[step(x) for step in [outer, globals()['inner']]]")
    session.run("%%jaxdoctor\nother(x)\n1 / 0")
    assert session.run("%%jaxdoctor\ninner(x), outer(x), other(x)").report.notes == ()
    assert session.run("%%jaxdoctor\nearly(x)").report.notes == (
        "not examined, since compiled before this cell was watched: `early`",
    )
    session.run(f"{NOISY}roll = jax.jit(noisy)")
    assert places(session.run("%%jaxdoctor\nroll(1.0), roll(1.0)"))
    session.run("unwatched = True")
    (note,) = session.run("%%jaxdoctor\nroll(1.0)").report.notes
    assert note == "last traced in a cell that had a fault, and not examined again: `roll`"


@pytest.mark.stacks
@pytest.mark.parametrize("is_loaded_late", [False, True])
def test_an_error_that_run_all_has_mended_is_not_explained(session, is_loaded_late):
    if is_loaded_late:
        session.run("%unload_ext jaxdoctor")
    session.run(BRANCH, cell_id="define")
    failed = session.run("y = jax.jit(sign)(2.0)", cell_id="use")
    session.run("def sign(x):\n    return jnp.sign(x)", cell_id="define")
    if not is_loaded_late:
        assert "has since changed the code behind it" in session.run("%jaxdoctor").report.notes[0]
    mended = session.run("y = jax.jit(sign)(2.0)", cell_id="use")
    session.run("print(y)", cell_id="below")
    report = session.run("%load_ext jaxdoctor\n%jaxdoctor").report
    assert report.findings == ()
    assert "is out of date" in report.notes[0]
    if not is_loaded_late:
        assert f"in In [{failed.count}]" in report.notes[0]
        assert f"without an error, as In [{mended.count}]" in report.notes[0]


def test_an_error_that_still_stands_is_explained_after_other_cells(session):
    failed = session.run(CRASH, cell_id="use")
    session.run("unrelated = 1", cell_id="other")
    session.run(METER)
    report = session.run("%jaxdoctor").report
    assert (report.findings[0].explains_error, report.cell) == (True, failed.count)
    assert f"the error of In [{failed.count}]" in report.notes[-1]


@pytest.mark.stacks
@pytest.mark.parametrize("start", ["%jaxdoctor on", "%jaxdoctor off"])
def test_an_edited_module_is_not_blamed_for_its_old_error_and_its_reload_is_offered(session, start):
    (module := session.folder / "signs.py").write_text(BRANCH)
    session.run(f"import importlib; importlib.invalidate_caches(); sys.modules.pop('signs', None)\n{start}")
    session.run("from signs import sign")
    session.run(use := "jax.jit(sign)(2.0).item()", cell_id="use")
    module.write_text("def sign(x):\n    return (x > 0) * 2 - 1  # mended\n")
    reports = [session.run("%jaxdoctor").report]
    failed = session.run(use, cell_id="use")
    reports.append(failed.report if start.endswith("on") else session.run("%jaxdoctor").report)
    for report in reports:
        assert [span for finding in report.findings for span in finding.spans() if span.path] == []
        assert any("`signs.py` has changed" in note and "%jaxdoctor reload" in note for note in report.notes)
    assert session.run(session.run("%jaxdoctor reload").next_input).error is None
    assert session.value(use) == "1"
