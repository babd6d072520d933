# /// case
# set = "casebook"
# needs = ["optax"]
# source = "https://github.com/jax-ml/jax/issues/953"
# today = "TypeError"
# why = "An optax optimizer is a named tuple of functions and is passed to jit as an ordinary argument. Add it to the static arguments."
# ///
# %%
from functools import partial
import jax
import jax.numpy as jnp
import optax

@partial(jax.jit, static_argnames=("n_steps",))  # <- static-arg
def minimise(w, tx, n_steps):  # <- static-arg
    state = tx.init(w)
    for _ in range(n_steps):
        updates, state = tx.update(jax.grad(lambda w: 0.5 * w @ w)(w), state)
        w = optax.apply_updates(w, updates)
    return w
# %% doctor
candidates = {"sgd": optax.sgd(0.5), "momentum": optax.sgd(0.5, momentum=0.25)}
ends = {name: minimise(jnp.array([8.0, -16.0]), tx, n_steps=2) for name, tx in candidates.items()}
# %% check
assert ends["sgd"].tolist() == [2.0, -4.0] and ends["momentum"].tolist() == [1.0, -2.0]
