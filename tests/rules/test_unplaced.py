"""A fact that no rule can place becomes a note."""

import pytest

START = "import jax, jax.numpy as jnp, numpy as np\n"
# Each is a definition, and a cell that shows its fault.
FAULTY = {
    "has changed since it was traced": (
        "rate = 1.0\n@jax.jit\ndef scaled(x):\n    return x * rate\n",
        "scaled(1.0)\nrate = 2.0\nscaled(1.0)\n",
    ),
    "drew numbers while": (
        "@jax.jit\ndef noisy(x):\n    return x + np.random.rand()\n",
        "noisy(1.0)\nnoisy(1.0)\n",
    ),
    "`kept[0]` holds a tracer": (
        "kept = []\n@jax.jit\ndef doubled(x):\n    kept.append(x * 2)\n    return x\n",
        "doubled(1.0)\n",
    ),
}


@pytest.mark.parametrize("words", FAULTY)
def test_a_fault_in_code_without_source_is_noted(book, words):
    definition, cell = FAULTY[words]
    exec(compile(START + definition, "<stdin>", "exec"), book.namespace)
    report = book.watch(cell)
    assert not report.findings
    assert any(words in note for note in report.notes)


@pytest.mark.parametrize("words", FAULTY)
def test_a_fault_that_has_a_finding_gets_no_note(book, words):
    definition, cell = FAULTY[words]
    book.run(START + definition)
    report = book.watch(cell)
    assert report.findings
    assert not report.notes


def test_a_silenced_finding_does_not_come_back_as_a_note(book):
    book.run(START + "kept = []\n@jax.jit\ndef f(x):\n    kept.append(x * 2)  # jaxdoctor: ignore[tracer-leak]\n")
    report = book.watch("f(1.0)\n")
    assert (report.findings, report.notes) == ((), ())
