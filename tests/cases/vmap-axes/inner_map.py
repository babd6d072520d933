# /// case
# today = "ValueError"
# why = "The inner of two maps must share its first argument."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
gaps = jax.vmap(
    jax.vmap(lambda p, q: jnp.abs(p - q).sum()),  # <- vmap-axes
    in_axes=(0, None),
)(jnp.zeros((4, 3)), jnp.array([[1.0, 1.0, 1.0], [2.0, 0.0, 0.0]]))
# %% check
assert gaps.tolist() == [[3, 2]] * 4
