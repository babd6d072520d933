# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# patch = false
# why = "Gradient descent takes the variance below zero after about 200 steps, and its square root is NaN. Keep the variance positive; a guard for exactly zero leaves the NaN."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

def loss_fn(p, r):
    return jnp.mean((r - p["mu"]) ** 2) + jnp.sqrt(p["var"])  # <- non-finite

@jax.jit
def step(p, r):
    loss, g = jax.value_and_grad(loss_fn)(p, r)
    return jax.tree.map(lambda a, b: a - 0.0067 * b, p, g), loss  # <- non-finite
# %% doctor
p, history, r = {"var": jnp.array(1.0), "mu": jnp.array(1.0)}, [], jnp.zeros(4)
for _ in range(300):
    p, loss = step(p, r)
    history.append(float(loss))
# %% check
assert len(history) == 300 and np.isfinite(history).all()
assert all(np.isfinite(leaf) for leaf in jax.tree.leaves(p))
assert history[0] > 1.9 and history[-1] < history[0] - 1 and abs(float(p["mu"])) < 0.05
