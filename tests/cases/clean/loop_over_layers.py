# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "Four layers of different widths are applied in a Python loop under jit. Unrolling so few is the usual way."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

rng = np.random.default_rng(0)
widths = [4, 16, 12, 8, 2]
layers = [(jnp.asarray(rng.normal(size=(a, b)) / a ** 0.5), jnp.full(b, 0.1)) for a, b in zip(widths, widths[1:])]

@jax.jit
def forward(layers, x):
    for w, b in layers:
        x = jnp.tanh(x @ w + b)
    return x
# %% doctor
out = forward(layers, jnp.ones((5, 4)))
# %% check
want = np.ones((5, 4))
for w, b in layers:
    want = np.tanh(want @ np.asarray(w) + np.asarray(b))
np.testing.assert_allclose(out, want, atol=1e-5)
