# /// case
# today = "ValueError"
# why = "`out_axes` names an axis that a scalar result cannot have."
# ///
# %%
import jax, jax.numpy as jnp

# %% doctor
out = jax.vmap(lambda x: (x * 2, x.sum()), out_axes=1)(jnp.ones((4, 3)))  # <- vmap-axes
# %% check
assert [each.shape for each in out] == [(3, 4), (4,)]
