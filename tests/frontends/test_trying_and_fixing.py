"""The trial's wiring and `%jaxdoctor fix`, in a real kernel and a real terminal."""

import pytest

from tests.frontends.faults import CRASH, CRASH_KIND, METER
from tests.support.terminal import terminal


def statuses(report):
    return [patch.status for patch in report.patches]


@pytest.mark.stacks
def test_statuses_fill_in_while_the_kernel_is_free_and_fix_offers_the_cells(session):
    session.run("%config JaxDoctor.trial = True")
    cell = session.finish(session.start(f"%%jaxdoctor\n{CRASH}"))
    session.until(lambda: cell.report.patches)
    assert (cell.report.complete, statuses(cell.report)[0]) == (False, "pending")
    fix = session.run("%jaxdoctor fix all")
    assert (cell.report.complete, statuses(cell.report)[0]) == (True, "verified")
    assert fix.next_input == session.run("%jaxdoctor fix 1").next_input == session.run("%jaxdoctor fix").next_input
    assert session.value(fix.next_input) == "3.0"


def test_cells_run_in_quick_succession_all_get_their_trial(session):
    session.run("%config JaxDoctor.trial = True")
    fault = "%%jaxdoctor\ny = jax.jit(lambda x: x if x > 0 else -x)(-2.0)"
    cells = [session.finish(session.start(fault, cell_id=name)) for name in ("again", "again", "second", "third")]
    session.until(lambda: all(cell.report.complete for cell in cells))
    assert [statuses(cell.report)[0] for cell in cells[1:]] == ["verified"] * 3


def test_try_runs_the_trial_that_was_skipped_within_the_configured_limit(session):
    session.run("%config JaxDoctor.trial = True\n%config JaxDoctor.trial_seconds = 0.01")
    skipped = session.run(f"%%jaxdoctor --no-trial\n{CRASH}")
    assert len(skipped.versions) == 2
    assert (skipped.report.patches[0].status, skipped.report.patches[0].rerun[-1]) == ("untested", skipped.count)
    assert "%jaxdoctor try" in skipped.report.patches[0].evidence
    assert "no verified patch" in session.run("%jaxdoctor fix all").printed
    assert "no patch 9" in session.run("%jaxdoctor fix 9").printed
    assert "not `first`" in session.run("%jaxdoctor fix first").printed
    tried = session.run("%jaxdoctor try")
    assert statuses(tried.versions[1])[0] == "pending"
    assert "0.01 s" in tried.report.patches[0].evidence


@pytest.fixture
def on_colab(session):
    session.run(
        "%config JaxDoctor.trial = True\nimport sys, types; sys.modules['google.colab'] = types.ModuleType('c')"
    )
    yield session
    session.run("del sys.modules['google.colab']")


@pytest.mark.stacks
def test_on_colab_the_cell_waits_for_its_trial_until_it_is_interrupted(on_colab):
    cell = on_colab.start(f"%%jaxdoctor\n{CRASH}", metadata={"colab": {"cell_id": "colab-id"}})
    on_colab.until(lambda: cell.bundles and cell.report.patches)
    on_colab.manager.interrupt_kernel()
    on_colab.finish(cell)
    assert (cell.error, cell.report.complete, statuses(cell.report)[0]) == (CRASH_KIND, True, "untested")
    assert "cancelled" in cell.report.patches[0].evidence
    assert "KeyboardInterrupt" not in cell.traceback + cell.printed
    assert "colab-id" in [quote.cell_id for quote in cell.report.sources]
    assert "<button" in cell.bundles[0]["text/html"]


def test_only_the_magic_probes_a_function_that_was_compiled_unwatched(session):
    session.run("%config JaxDoctor.trial = True\nnoisy = jax.jit(lambda x: x + np.random.rand())")
    session.run("import numpy as np; noisy(1.0)")
    session.run("%jaxdoctor on")
    assert session.run("noisy(1.0)").bundles == []
    assert [each.complete for each in session.run("%%jaxdoctor\n1 + 1").versions] == [True]
    cell = session.finish(session.start("%%jaxdoctor\nnoisy(1.0)"))
    assert not cell.versions[0].complete
    session.run("%unload_ext jaxdoctor")
    assert cell.report.complete


def test_fix_writes_a_module_and_undo_restores_it(session):
    original = f"{METER}\nmeter = Meter()\nstep = jax.jit(meter.add)\n".replace("\n", "\r\n").encode()
    (module := session.folder / "meters.py").write_bytes(original)
    session.run("import importlib; importlib.invalidate_caches()")
    session.run("%%jaxdoctor\nimport meters\nmeters.step(jnp.ones(3))\nfloat(meters.meter.total)")
    fix = session.run("%jaxdoctor fix")
    assert "wrote meters.py" in fix.printed
    patched = module.read_bytes()
    assert patched != original
    assert "has changed" in session.run("%jaxdoctor fix").printed
    assert session.value(fix.next_input) == "3.0"
    module.write_bytes(patched + b"# mine\r\n")
    assert "has changed" in session.run("%jaxdoctor undo").printed
    module.write_bytes(patched)
    assert session.run("%jaxdoctor undo").error is None
    assert module.read_bytes() == original


@pytest.mark.stacks
def test_in_a_terminal(tmp_path):
    (tmp_path / "meters.py").write_text(f"{METER}\nmeter = Meter()\nstep = jax.jit(meter.add)\n")
    arguments = ["--no-banner", "--ext=jaxdoctor", "--JaxDoctor.trial_seconds=0.5"]
    with terminal("-m", "IPython", *arguments, cwd=tmp_path) as screen:
        screen.expect_exact("In [")
        screen.send("%%jaxdoctor\rimport meters\rmeters.step(meters.jnp.ones(3))\rfloat(meters.meter.total)\r\r\r")
        for shown in ("`%tb` shows", "\x1b[1;31merror", "Ctrl-C skips it", "limit of 0.5 s", "applies patch N", "In ["):
            screen.expect_exact(shown)
        screen.send("%jaxdoctor fix\r")
        for shown in ("wrote meters.py", "In [", "importlib"):
            screen.expect_exact(shown)


def test_a_faulty_function_that_is_not_traced_again_does_not_pass_for_clean(session):
    session.run("import jax, random\nroll = jax.jit(lambda x: x + random.random())")
    assert session.run("%%jaxdoctor\nrolls = [roll(1.0), roll(1.0)]").report.findings
    again = session.run("%%jaxdoctor\nrolls = [roll(1.0), roll(1.0)]").report
    assert [finding.rule for finding in again.findings] == ["host-draw"], again.notes
