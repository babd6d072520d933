# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# why = "Group ids 1 and 2 index an array of two effects. Id 2 is clamped and gets no gradient, and the first effect is never used. Count the groups from zero."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

group = np.array([1, 2, 2, 1])  # <- out-of-bounds
y = jnp.array([1.0, 5.0, 5.0, 1.0])

def loss_fn(effects):
    return jnp.sum((effects[group] - y) ** 2)  # <- out-of-bounds

@jax.jit
def step(effects):
    return effects - 0.1 * jax.grad(loss_fn)(effects)
# %% doctor
effects = jnp.zeros(2)
for _ in range(40):
    effects = step(effects)
# %% check
np.testing.assert_allclose(np.asarray(effects)[-2:], [1.0, 5.0], atol=1e-3)
assert float(loss_fn(effects)) < 1e-4
