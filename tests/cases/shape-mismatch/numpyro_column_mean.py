# /// case
# set = "casebook"
# needs = ["numpyro"]
# source = "original"
# today = "silent"
# why = "A mean of shape (40, 1) meets observations of shape (40,), so the likelihood has 1,600 terms. Give both the same shape."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np
import numpyro, numpyro.distributions as dist
from numpyro.infer.util import log_density

x = jax.random.normal(jax.random.key(0), (40, 1))
y = 3 * x[:, 0]

def model(x, y):
    b = numpyro.sample("b", dist.Normal(0, 20))
    numpyro.sample("y", dist.Normal(b * x, 1), obs=y)  # <- shape-mismatch
# %% doctor
score = jax.jit(jax.grad(lambda b: log_density(model, (x, y), {}, {"b": b})[0]))
slopes = [float(score(b)) for b in (2.0, 3.0)]
# %% check
energy = float(np.sum(np.asarray(x) ** 2))
np.testing.assert_allclose(slopes, [energy - 2 / 400, -3 / 400], atol=1e-3)
