# /// case
# today = "silent"
# why = "The value is there already; the name that holds the gradient must go on logging."
# ///
# %%
import jax, jax.numpy as jnp
history = []

def mse(w, x):
    err = jnp.mean((x * w - 1) ** 2)
    history.append(err)  # <- tracer-leak
    return err
grad_fn = jax.jit(jax.value_and_grad(mse))
# %% doctor
w = 0.
for _ in range(3):
    l, g = grad_fn(w, jnp.ones(2))
    w -= 0.1 * g
# %% check
assert len(history)==3 and float(history[0])==1
