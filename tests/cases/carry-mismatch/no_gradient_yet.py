# /// case
# today = "TypeError"
# why = "The last gradient starts as `None`, and needs the structure of the parameters."
# ///
# %%
import jax
import jax.numpy as jnp
def last_gradient(params, xs):
    def step(_, x):
        return jax.grad(lambda p: (p["w"] * x).sum() + p["b"].sum())(params), None

    return jax.lax.scan(step, None, xs)[0]  # <- carry-mismatch
# %% doctor
found = last_gradient({"w": jnp.ones(2), "b": jnp.ones(2)}, jnp.eye(2))
# %% check
assert found["w"].tolist() == [0, 1] and last_gradient({"w": jnp.ones(2), "b": jnp.ones(5)}, jnp.eye(2))["b"].size == 5
