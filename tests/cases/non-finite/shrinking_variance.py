# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# patch = false
# why = "The variance shrinks by a fixed amount and is negative after 200 steps, so its logarithm is NaN. Keep the variance above zero."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

def loss_fn(p):
    return 0.5 * jnp.log(p["var"]) + p["mu"] ** 2  # <- non-finite

@jax.jit
def step(p):
    loss, g = jax.value_and_grad(loss_fn)(p)
    var = p["var"] - 0.00501  # <- non-finite
    return {"var": var, "mu": p["mu"] - 0.1 * g["mu"]}, loss
# %% doctor
p, history = {"var": jnp.array(1.0), "mu": jnp.array(1.0)}, []
for _ in range(300):
    p, loss = step(p)
    history.append(float(loss))
# %% check
assert len(history) == 300 and np.isfinite(history).all()
assert abs(history[0] - 1.0) < 1e-2 and history[-1] < -0.3
assert np.isfinite(p["var"]) and abs(float(p["mu"])) < 1e-3
