# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/pull/4312"
# today = "UnexpectedTracerError"
# scorer_only = "It is slow."
# why = "The jitted function rebinds the global key to a tracer; the next trace (a new shape) reads it. Split outside and pass the subkey in."
# ///
# %%
from jax import jit, random as jr
import jax.numpy as jnp

rng = jr.PRNGKey(7)

@jit
def perturb(w):
    global rng
    rng, sub = jr.split(rng)  # <- tracer-leak
    return w + jr.normal(sub, w.shape)
# %% doctor
a = perturb(jnp.zeros(4))
b = perturb(jnp.zeros(4))
c = perturb(jnp.zeros((2, 3)))
# %% check
import numpy as np
assert a.shape == b.shape == (4,) and c.shape == (2, 3)
assert not np.allclose(a, b) and np.std(np.asarray(a)) > 0 and np.std(np.asarray(c)) > 0
assert np.isfinite(float(jr.normal(rng)))
