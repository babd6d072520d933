# /// case
# today = "TypeError"
# why = "The result is assigned to a global, and the gradient is used inside an expression."
# ///
# %%
import jax, jax.numpy as jnp
last = None

def loss(w):
    global last
    v = (w ** 2).sum()
    last = v  # <- tracer-leak
    return v
# %% doctor
def fit(w):
    for _ in range(2):
        w -= 0.25 * jax.grad(loss)(w)
    return w
fit(jnp.ones(1))
print(f"{last:.3f}")
# %% check
assert last == 0.25
