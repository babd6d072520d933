# /// case
# today = "silent"
# why = "Integers with one bound, a choice from a list and randn stand in one function."
# ///
# %%
import jax, jax.numpy as jnp, numpy as np
rng = np.random.default_rng(0)

@jax.jit
def augment(x):
    idx = rng.integers(4, size=2)  # <- frozen-random
    flip = rng.choice([-1., 1.], size=(2, 1))  # <- frozen-random
    return x[idx] * flip + np.random.randn(2, 1)  # <- frozen-random
# %% doctor
outs = [augment(jnp.arange(4.)[:, None]) for _ in range(3)]
# %% check
assert (outs[0] != outs[1]).any()
