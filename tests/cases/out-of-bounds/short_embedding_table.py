# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# patch = false
# why = "The table has five rows and token 5 needs a sixth, so jnp.take fills its row with NaN. Make the table one row longer."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

tokens = jnp.array([0, 3, 4, 5])
vocabulary = int(tokens.max())  # <- out-of-bounds
table = jax.random.normal(jax.random.key(0), (vocabulary, 4))  # <- out-of-bounds

def loss_fn(table, tokens):
    return jnp.mean(jnp.take(table, tokens, axis=0) ** 2)  # <- out-of-bounds

@jax.jit
def step(table, tokens):
    loss, g = jax.value_and_grad(loss_fn)(table, tokens)
    return table - 0.1 * g, loss
# %% doctor
new_table, loss = step(table, tokens)
# %% check
assert np.isfinite(loss) and np.isfinite(new_table).all()
assert np.flatnonzero(np.any(np.asarray(new_table != table), axis=1)).tolist() == [0, 3, 4, 5]
