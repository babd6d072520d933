# /// case
# today = "ValueError"
# why = "The static list is also joined to another, so it must stay a list where it is made; another call passes a tuple."
# ///
# %%
import jax, jax.numpy as jnp

fill = jax.jit(lambda value, shape: jnp.full(shape, value), static_argnames="shape")
image = [2, 3]
batch = [4] + image
# %% doctor
flat = fill(1.0, (6,))
one = fill(1.0, image)  # <- static-arg
# %% check
assert (flat.shape, one.shape, batch) == ((6,), (2, 3), [4, 2, 3])
