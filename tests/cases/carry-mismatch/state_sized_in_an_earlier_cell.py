# /// case
# today = "TypeError"
# why = "The first state is made for another width than the weights, a cell before the loop's caller."
# ///
# %%
import jax
import jax.numpy as jnp
WIDTH = 3
weights = jax.random.normal(jax.random.key(0), (2, WIDTH))
first = jnp.zeros(2)  # <- carry-mismatch
# %%
def last_code(start, inputs):
    return jax.lax.scan(lambda code, x: (jnp.tanh(x @ weights + code.mean()), None), start, inputs)[0]
# %% doctor
code = last_code(first, jnp.zeros((4, 2)))
# %% check
assert code.tolist() == [0, 0, 0]
