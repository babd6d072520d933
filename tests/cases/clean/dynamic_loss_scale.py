# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "The loss scale starts too high on purpose. Steps whose float16 gradients overflow are skipped and halve the scale, so the weights stay finite."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

x = jax.random.normal(jax.random.key(0), (32, 3))
y = x @ jnp.array([2.0, -3.0, 1.0])

def scaled_loss(w, scale):
    predictions = x.astype(jnp.float16) @ w.astype(jnp.float16)
    return scale * jnp.mean((predictions.astype(jnp.float32) - y) ** 2)

@jax.jit
def step(w, scale):
    grads = jax.grad(scaled_loss)(w, scale) / scale
    finite = jnp.isfinite(grads).all()
    return jnp.where(finite, w - 0.1 * grads, w), jnp.where(finite, scale, scale / 2), finite
# %% doctor
w, scale, skipped = jnp.zeros(3), jnp.float32(2.0 ** 16), 0
for _ in range(60):
    w, scale, finite = step(w, scale)
    skipped += not finite
# %% check
assert 1 <= skipped <= 6 and float(scale) == 2.0 ** (16 - skipped)
np.testing.assert_allclose(w, [2, -3, 1], atol=0.02)
