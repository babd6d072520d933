# /// case
# today = "ValueError"
# why = "`out_axes` has fewer entries than there are results."
# ///
# %%
import jax, jax.numpy as jnp

# %% doctor
out = jax.vmap(lambda x: (x, x * 2, x.sum()), out_axes=(1, 0))(jnp.ones((4, 3)))  # <- vmap-axes
# %% check
assert [each.shape for each in out] == [(3, 4), (4, 3), (4,)]
