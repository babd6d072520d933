"""The whole way, with a real kernel: a fault, its report, one click, and a clean report."""

import re

from tests.browser.lab import button, expect

STATIC = (
    """\
from functools import partial
import jax, jax.numpy as jnp

@partial(jax.jit, static_argnames="axes")
def total(x, axes):
    return x.sum(axes)""",
    """label = "<b>é🙂</b>"; out = total(jnp.ones((2, 3)), axes=[0, 1])""",
)

METER = """\
import jax, jax.numpy as jnp

class Meter:
    total = 0.0

    def add(self, x):
        self.total = self.total + x.sum()
        return x * 2"""

BRANCH = """\
%%jaxdoctor
def positive_part(x):
    return jax.lax.cond(x > 0, lambda: x, lambda: 0)

out = positive_part(jnp.float32(-2))"""

NOISE = """\
import keras


class Jitter(keras.layers.Layer):
    def call(self, x, training=False):
        if training:
            x = x + keras.random.normal(keras.ops.shape(x))
        return x
"""


def diagnose(lab, index):
    lab.select(index)
    button(lab.page, "Diagnose cell").click()


def mend(lab, within):
    """Waits for the trial, then applies the first patch and expects a clean report."""
    patch = within.get_by_role("group", name="patch 1")
    expect(patch.get_by_text(re.compile("^(verified|runs)$"))).to_be_visible()
    button(patch, "Apply and re-run").click()
    expect(lab.reports).to_contain_text("no findings")
    expect(lab.sidebar).to_contain_text("No findings")


def expect_output(lab, index, text):
    lab.run(index)
    expect(lab.page.get_by_text(text, exact=True)).to_be_visible()


def test_smoke(lab):
    """A static argument. This is the test that also runs on other versions of JupyterLab, and on new installs."""
    lab.open(*STATIC, "print('sum', out)")
    lab.run(0)
    diagnose(lab, 1)
    expect(lab.reports).to_contain_text("error[static-arg/")
    assert lab.sources[:2] == list(STATIC)
    expect(lab.page.locator(".jp-Doctor-mark")).to_have_text("[0, 1]")
    mend(lab, lab.sidebar)
    assert lab.sources[1] == STATIC[1].replace("[0, 1]", "(0, 1)")
    expect_output(lab, 2, "sum 6.0")
    button(lab.sidebar, "Undo").click()
    expect(button(lab.sidebar, "Undo")).to_be_hidden()
    assert lab.sources[:2] == list(STATIC)


def test_state_is_threaded_across_two_cells(lab):
    step = "%%jaxdoctor\nmeter = Meter()\nstep = jax.jit(meter.add)\nout = step(step(jnp.ones(3)))"
    lab.open("%load_ext jaxdoctor", METER, "unrelated = 1", step, "print('total', meter.total)")
    lab.run(0, 1, 2, 3)
    expect(lab.reports).to_contain_text("error[tracer-leak/")
    expect(lab.reports).to_contain_text("Re-runs what the patch needs of In [2], In [4].")
    mend(lab, lab.reports)
    assert lab.counts == [1, 2, 3, 5, None]
    expect_output(lab, 4, "total 9.0")


def test_a_keras_layer_in_a_file_gets_a_seed_generator(lab):
    (lab.folder / "noise.py").write_text(NOISE)
    build = """\
import keras, numpy as np
from noise import Jitter

model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(2), Jitter()])
model.compile(keras.optimizers.SGD(0.0), "mae")"""
    fit = "x = np.zeros((1, 2))\nlosses = model.fit(x, x, epochs=2, verbose=0).history['loss']"
    lab.open(build, fit, "print('draws differ:', losses[0] != losses[1])")
    lab.run(0)
    diagnose(lab, 1)
    expect(lab.sidebar.get_by_role("heading", name="noise.py")).to_be_visible()
    expect(lab.sidebar).to_contain_text("Reloads noise, then re-runs what the patch needs of In [1], In [2].")
    mend(lab, lab.sidebar)
    assert "keras.random.SeedGenerator(" in (lab.folder / "noise.py").read_text()
    expect_output(lab, 2, "draws differ: True")


def test_a_branch_is_mended_and_its_finding_survives_a_reload_with_no_kernel(lab):
    lab.open("%load_ext jaxdoctor\nimport jax, jax.numpy as jnp", BRANCH)
    lab.run(0, 1)
    mend(lab, lab.reports)
    button(lab.sidebar, "Undo").click()
    expect(button(lab.sidebar, "Undo")).to_be_hidden()
    lab.run(1)
    expect(lab.reports).to_contain_text("jaxdoctor: 1 error on cpu")
    lab.command("docmanager:save")

    path = lab.path
    lab.reset()
    lab.reload()
    lab.show(path, kernel=False)
    expect(lab.sidebar).to_contain_text("branch-mismatch/")
    button(lab.sidebar.get_by_role("group", name="patch 1"), "Apply").click()
    expect(lab.sidebar).to_contain_text("Applied.")
    assert lab.sources[1] != BRANCH


def test_the_toggle_watches_every_cell_and_a_clean_run_ends_a_finding(lab):
    lab.open(*STATIC, "%jaxdoctor off", "%jaxdoctor")
    toggle = button(lab.page, "Watch every cell")
    toggle.click()
    expect(toggle).to_have_attribute("aria-pressed", "true")
    lab.run(0, 1)
    expect(lab.reports).to_contain_text("error[static-arg/")
    lab.run(2, 3)
    expect(toggle).not_to_have_attribute("aria-pressed", "true")
    expect(lab.reports).to_have_count(2)
    expect(lab.tab).to_have_accessible_name("JAX Doctor (1 finding)")

    lab.set_source(1, STATIC[1].replace("ones((2, 3)), axes=[0, 1]", "ones(2), axes=0"))
    lab.run(1)
    expect(lab.reports).to_have_count(1)
    expect(lab.sidebar).to_contain_text("No findings")


def test_a_kernel_without_jaxdoctor_is_told_how_to_install_it(lab):
    lab.open("1 + 1", kernel="without-jaxdoctor")
    lab.palette("Diagnose cell")
    expect(lab.dialog).to_contain_text("%pip install")
    assert lab.counts == [None]
