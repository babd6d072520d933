# /// case
# set = "casebook"
# needs = ["equinox"]
# source = "https://github.com/patrick-kidger/equinox/issues/712"
# today = "TypeError"
# why = "Sequential passes key= to every stage, and a plain function does not take it. Wrap the function in eqx.nn.Lambda."
# ///
# %%
import jax, jax.numpy as jnp, equinox as eqx

projection = eqx.nn.Linear(2, 3, key=jax.random.key(5))
pipeline = eqx.nn.Sequential([projection, jax.nn.softplus])  # <- library-use
dose = jnp.array([0.4, -1.2])
# %% doctor
response = pipeline(dose)
# %% check
assert jnp.allclose(response, jax.nn.softplus(projection(dose)))
