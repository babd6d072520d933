# /// case
# needs = []
# source = "original"
# today = "TypeError"
# patch = true
# why = "The update branch reports a two-element innovation, while the coasting branch reports None. Return zeros of the same shape."
# ///
# %%
from dataclasses import dataclass
from typing import Optional

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

DT = 0.5
STEPS = 16
GPS_STD = 0.05
# %%
@jax.tree_util.register_dataclass
@dataclass
class Belief:
    mean: jax.Array
    cov: jax.Array


@jax.tree_util.register_dataclass
@dataclass
class Outcome:
    belief: Belief
    used: jax.Array
    innovation: Optional[jax.Array] = None  # <- branch-mismatch


# state: x, y, vx, vy
F = np.eye(4, dtype="float32") + DT * np.eye(4, k=2, dtype="float32")
H = np.eye(2, 4, dtype="float32")
Q = 1e-4 * np.eye(4, dtype="float32")
R = GPS_STD**2 * np.eye(2, dtype="float32")
# %%
class Tracker:
    def predict(self, b: Belief) -> Belief:
        return Belief(F @ b.mean, F @ b.cov @ F.T + Q)

    def correct(self, b: Belief, fix) -> Outcome:
        innovation = fix - H @ b.mean
        S = H @ b.cov @ H.T + R
        gain = jnp.linalg.solve(S, H @ b.cov).T
        posterior = Belief(b.mean + gain @ innovation, b.cov - gain @ S @ gain.T)
        return Outcome(posterior, jnp.array(True), innovation)

    def coast(self, b: Belief, fix) -> Outcome:
        return Outcome(b, jnp.array(False))  # <- branch-mismatch

    def step(self, b: Belief, fix):
        prior = self.predict(b)
        outcome = lax.cond(  # <- branch-mismatch
            jnp.isnan(fix).any(),
            self.coast,
            self.correct,
            prior,
            fix,
        )
        return outcome.belief, outcome

    def run(self, fixes):
        start = Belief(jnp.zeros(4), jnp.eye(4))
        return lax.scan(self.step, start, fixes)
# %%
def drive(velocity):
    times = DT * np.arange(1, STEPS + 1)
    return times[:, None] * np.asarray(velocity)


def receive(path, tunnel, seed=0):
    fixes = path + GPS_STD * np.random.default_rng(seed).normal(size=path.shape)
    fixes[tunnel] = np.nan
    return fixes.astype("float32")


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))


def summarise(outcomes, path):
    used = np.asarray(outcomes.used)
    estimate = np.asarray(outcomes.belief.mean)[:, :2]
    return {
        "fixes used": int(used.sum()),
        "position error": rms(estimate - path),
        "tunnel error": rms((estimate - path)[~used]),
        "innovation": rms(np.asarray(outcomes.innovation)[used]),
    }


path = drive([1.0, -0.5])
fixes = receive(path, tunnel=slice(8, 11))
# %% doctor
tracker = Tracker()
final, outcomes = jax.jit(tracker.run)(fixes)

stats = summarise(outcomes, path)
for label, number in stats.items():
    print(f"{label:<16}{number:.3f}")
# %% check
assert stats["fixes used"] == 13 and stats["tunnel error"] < 0.3
assert 0.05 < stats["innovation"] < 0.3
assert np.allclose(final.mean[2:], [1.0, -0.5], atol=0.1)
