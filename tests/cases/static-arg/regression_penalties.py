# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/3045"
# today = "TypeError"
# why = "A string is passed to a jitted function without being marked static. Add static_argnames='kind'."
# ///
# %% doctor
import jax
import jax.numpy as jnp

@jax.jit  # <- static-arg
def penalty(w, strength, kind="ridge"):  # <- static-arg
    if kind == "lasso":
        return strength * jnp.abs(w).sum()
    return strength * (w**2).sum()

w = jnp.array([3.0, -4.0])
ridge = penalty(w, 0.5)
lasso = penalty(w, 0.5, kind="lasso")
# %% check
assert float(ridge) == 12.5 and float(lasso) == 3.5
