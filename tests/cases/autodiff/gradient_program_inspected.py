# /// case
# today = "clean"
# why = "A jaxpr of a gradient holds abstract values, which are not asked for NaN."
# ///
# %% doctor
import jax, jax.numpy as jnp

program = jax.make_jaxpr(jax.grad(lambda t: jnp.log1p(t * t)))(2.0)
# %% check
assert len(program.out_avals) == 1
