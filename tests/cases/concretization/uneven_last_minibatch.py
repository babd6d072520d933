# /// case
# today = "IndexError"
# why = "The last batch has one row. Features and labels are cut by differently spelled slices."
# ///
# %%
import jax
import jax.numpy as jnp
@jax.jit
def loss(w, features, labels, batch):
    x, y = features[batch * 2 : (batch + 1) * 2, :], labels[batch * 2 : batch * 2 + 2]  # <- concretization
    return jnp.mean((x @ w - y) ** 2)
# %% doctor
features, labels = jnp.arange(6.0).reshape(3, 2), jnp.zeros(3)
losses = [float(loss(jnp.ones(2), features, labels, batch)) for batch in range(2)]
# %% check
assert losses == [13, 81]
