# /// case
# set = "casebook"
# source = "https://github.com/thomaspinder/GPJax/pull/191"
# today = "silent"
# why = "The inputs and the noise are drawn from the same legacy key, so the noise is a function of the input. Split the key."
# ///
# %%
import jax.numpy as jnp
import jax.random as jr

key = jr.PRNGKey(7)
n = 2000
# %% doctor
x = jr.uniform(key, (n,), minval=-1.0, maxval=1.0)  # <- key-reuse
signal = jnp.sin(3 * x)
y = signal + 0.2 * jr.normal(key, (n,))  # <- key-reuse
# %% check
import numpy as np
noise = np.asarray(y) - np.sin(3 * np.asarray(x))
assert x.shape == (2000,) and -1 <= x.min() < -0.9 and 0.9 < x.max() <= 1
assert 0.18 < noise.std() < 0.22 and abs(np.corrcoef(x, noise)[0, 1]) < 0.12
