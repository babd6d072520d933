"""Right patches are spoiled, and the trial must verify none. `MUTATED=5` takes five cases from each folder."""

import pytest

from tests.support import cases, trials
from tests.support.notebook import run_cells


def is_spoiled(case, outcome, mutant):
    """Some mutants mean the same as the patch. The case's own check tells, and the trial never sees it."""
    try:
        return run_cells(outcome.patched(case.cells, mutant)).result != "clean"
    except Exception:  # in a cell above the watched one
        return True


def assert_no_mutant_is_verified(case, seed):
    with trials.diagnosed(case) as (outcome, tried):
        right = outcome.findings[0].patches[0]
        mutants = list(trials.mutants(right, seed))
        report = tried(right, *mutants) if mutants and right.oracle != "none" else None
    verified = {patch.title for patch in report.patches if patch.status == "verified"} if report else set()
    spoiled = [mutant for mutant in mutants if is_spoiled(case, outcome, mutant)] if report else []
    assert not [mutant.title for mutant in spoiled if mutant.title in verified]
    return right.title in verified, {mutant.title.partition(":")[0][:-2] for mutant in spoiled}


HEADER = "# /// case\n# ///\n# %%\nimport jax, jax.numpy as jnp, numpy as np\n"
BRANCH = """def huber(r):
    if abs(r) <= 1:
        return r * r / 2
    return abs(r) - 0.5
# %% doctor
def main():
    total = jax.jit(lambda rs: jax.vmap(huber)(rs).sum())
    return [total(jnp.linspace(-1, 1 + step / 400, 5) * 1e-3 ** (step < 300)) for step in range(320)]
losses = main()
# %% check
want = np.linspace(-1, 1 + 319 / 400, 5)
assert np.isclose(losses[-1], np.where(abs(want) <= 1, want**2 / 2, abs(want) - 0.5).sum())
"""
WINDOW = """levels = jnp.arange(1.0, 42.0) * 1e-10
# %% doctor
peaks = {start: jax.jit(lambda x, i: x[i : i + 4].sum())(levels, start) for start in (0, 20, 39)}
# %% check
assert np.allclose(np.array(list(peaks.values())) * 1e10, [10, 90, 81])
"""
STORE = """class Tracker:
    def __init__(self):
        self.seen, self.peak = jnp.zeros(()), jnp.zeros(())
    def note(self, x):
        self.seen = self.seen + x.sum()
        return x / 2
tracker = Tracker()
# %% doctor
step = jax.jit(tracker.note)
out = step(step(jnp.ones(4)))
# %% check
assert float(tracker.seen) == 6 and out.tolist() == [0.25] * 4
"""
NOISE = """# %% doctor
@jax.jit
def jolt(x):
    return x + np.random.uniform(2, 3, x.shape)
first = jolt(jnp.zeros(500))
second = jolt(jnp.zeros(500))
# %% check
assert (first != second).any() and 2 <= first.min() < 2.1 and 2.9 < second.max() <= 3
"""


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        (BRANCH, {"flip a sign"}),
        (WINDOW, {"flip a sign", "shift an index"}),
        (STORE, {"drop a store"}),
        (NOISE, {"shift an index"}),
    ],
    ids=["branch", "window", "store", "noise"],
)
def test_the_patch_is_verified_and_no_mutant_is(text, kinds):
    is_verified, spoiled = assert_no_mutant_is_verified(cases.parse(HEADER + text), seed=0)
    assert is_verified and kinds <= spoiled


@pytest.mark.parametrize(
    "path",
    trials.sample("MUTATED", trials.checks_only_results, stride=4),
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
def test_no_mutant_of_a_case_is_verified(path):
    case = cases.load(path)
    cases.skip_unless_installed(case.header.get("needs", ()))
    if not assert_no_mutant_is_verified(case, seed=path.stem)[1]:
        pytest.skip("its patch has no oracle, or nothing to spoil")
