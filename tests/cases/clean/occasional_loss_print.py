# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "The loss is read from the device once in 100 steps, which costs next to nothing."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

x = jax.random.normal(jax.random.key(0), (64, 2))
y = x @ jnp.array([1.5, -0.5])

@jax.jit
def step(w, x, y):
    loss, grads = jax.value_and_grad(lambda w: jnp.mean((x @ w - y) ** 2))(w)
    return w - 0.01 * grads, loss
# %% doctor
w = jnp.zeros(2)
for i in range(1000):
    w, loss = step(w, x, y)
    if i % 100 == 0:
        print(f"step {i}: loss {float(loss):.5f}")
# %% check
np.testing.assert_allclose(w, [1.5, -0.5], atol=1e-3)
