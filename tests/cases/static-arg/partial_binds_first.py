# /// case
# today = "ValueError"
# why = "partial binds the degree to the first parameter, so each point lands in the static one."
# ///
# %%
import functools
import jax, jax.numpy as jnp

@functools.partial(jax.jit, static_argnames="degree")
def powers(t, degree):
    return t ** jnp.arange(degree)
# %% doctor
rows = jax.lax.map(functools.partial(powers, 3), jnp.array([2.0, 3.0]))  # <- static-arg
# %% check
assert rows.tolist() == [[1, 2, 4], [1, 3, 9]]
