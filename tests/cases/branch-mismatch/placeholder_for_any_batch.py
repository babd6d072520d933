# /// case
# today = "TypeError"
# why = "The scalar must take the shape of the operand, whatever its size."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
@jax.jit
def gains(signal):
    def unity(s):
        return 1.0  # <- branch-mismatch
    return jax.lax.cond(signal.max() > 2, lambda s: 2 / s, unity, signal)
quiet = gains(jnp.ones(3))
# %% check
assert quiet.tolist() == [1, 1, 1] and gains(jnp.ones(2)).tolist() == [1, 1]
