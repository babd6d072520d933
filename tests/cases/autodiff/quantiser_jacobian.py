# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/3727"
# today = "TypeError"
# why = "jacfwd pushes tangents through a custom_vjp function, which only defines reverse mode. Use jacrev, or define the rule with custom_jvp; dropping the rule gives zeros."
# ///
# %%
import jax, jax.numpy as jnp

@jax.custom_vjp  # <- autodiff
def quantise(x):
    return jnp.round(x)

quantise.defvjp(lambda x: (jnp.round(x), None), lambda _, g: (g,))

mixing = jnp.array([[1.0, 2.0], [0.5, -1.0], [3.0, 0.0]])

def codes(x):
    return quantise(mixing @ x) ** 2

x0 = jnp.array([1.2, 0.9])
pull = jax.grad(lambda x: codes(x).sum())(x0)
# %% doctor
jacobian = jax.jacfwd(codes)(x0)  # <- autodiff
# %% check
import numpy as np
np.testing.assert_allclose(jacobian, [[6.0, 12.0], [0.0, 0.0], [24.0, 0.0]], atol=1e-5)
