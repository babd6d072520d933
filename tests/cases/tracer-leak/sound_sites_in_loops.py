# /// case
# today = "clean"
# needs = ["numpyro"]
# why = "Sites stand in NumPyro's own scan, or before a plain one."
# ///
# %% doctor
import jax, jax.numpy as jnp, numpyro, numpyro.distributions as dist
from numpyro.contrib.control_flow import scan
from numpyro.infer import Predictive

def walk():
    def step(x, _):
        x = numpyro.sample("x", dist.Normal(x))
        return x, x

    _, path = scan(step, 0.0, None, length=3)
    kicks = numpyro.sample("kicks", dist.Normal().expand([3]))
    total, _ = jax.lax.scan(lambda total, kick: (total + kick, None), 0.0, kicks)
    numpyro.deterministic("end", path[-1] + total)

draws = Predictive(walk, num_samples=2)(jax.random.key(0))
# %% check
assert draws["x"].shape == (2, 3) and jnp.isfinite(draws["end"]).all()
