# /// case
# set = "casebook"
# needs = ["flax"]
# source = "https://github.com/google/flax/issues/893"
# today = "CallCompactUnboundModuleError"
# why = "A Linen module holds no variables, so it cannot be called directly. Go through apply with the variables from init."
# ///
# %%
import jax, jax.numpy as jnp
from flax import linen as nn

smoother = nn.Conv(features=1, kernel_size=(3,), use_bias=False, kernel_init=nn.initializers.constant(1 / 3))
rainfall = jnp.array([0.0, 3.0, 6.0, 3.0]).reshape(1, 4, 1)
variables = smoother.init(jax.random.key(0), rainfall)
# %% doctor
smoothed = smoother(rainfall)  # <- library-use
# %% check
assert jnp.allclose(smoothed.ravel(), jnp.array([1.0, 3.0, 4.0, 3.0]), atol=1e-5)
