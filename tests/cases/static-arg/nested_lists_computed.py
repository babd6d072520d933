# /// case
# today = "ValueError"
# why = "The padding is a computed list of lists."
# ///
# %%
import jax, jax.numpy as jnp, numpy as np

pad = jax.jit(lambda x, widths: jnp.pad(x, widths), static_argnums=1)
# %% doctor
widths = np.ones((2, 2), int).tolist()
framed = pad(jnp.ones((1, 1)), widths)  # <- static-arg
# %% check
assert framed.shape == (3, 3)
