# /// case
# today = "ConcretizationTypeError"
# why = "The length of a scan is traced."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def count_up(steps):
    return jax.lax.scan(lambda c, _: (c + 1, c), 0, None, length=steps)[1]  # <- concretization
# %% doctor
out = count_up(3)
# %% check
assert out.tolist() == [0, 1, 2]
