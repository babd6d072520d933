# /// case
# today = "silent"
# why = "A logistic regression takes the log of probabilities that another function has rounded to one."
# ///
# %%
import jax
import jax.numpy as jnp

def predict(w, features):
    return jax.nn.sigmoid(features @ w)

def loss(w, features, labels):
    p = predict(w, features)
    return -jnp.mean(labels * jnp.log(p) + (1 - labels) * jnp.log(1 - p))  # <- autodiff
# %% doctor
slope = jax.grad(loss)(jnp.ones(1), jnp.array([[40.0], [0.0]]), jnp.array([1.0, 0.0]))
# %% check
assert jnp.allclose(slope, 0, atol=1e-6)
