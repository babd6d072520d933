# /// case
# today = "ValueError"
# why = "The list is still appended to, so it is converted where it is passed."
# ///
# %% doctor
import jax, jax.numpy as jnp

collapse = jax.jit(lambda x, axes: x.sum(axes), static_argnums=1)
totals = []
picked = [0]
totals.append(collapse(jnp.ones((2, 3)), picked))  # <- static-arg
picked.append(1)
totals.append(collapse(jnp.ones((2, 3)), list(picked)))
# %% check
assert totals[0].tolist() == [2, 2, 2] and totals[1] == 6 and picked == [0, 1]
