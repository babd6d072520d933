# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# why = "random.sample picks the minibatch at trace time, so training only ever sees the same two rows. Choose the indices outside the jit and pass them in."
# ///
# %%
import random
import jax
import jax.numpy as jnp

random.seed(0)
targets = jnp.arange(1.0, 7.0)

def update(table):
    rows = jnp.array(random.sample(range(6), 2))  # <- frozen-random
    grads = jax.grad(lambda t: jnp.sum((t[rows] - targets[rows]) ** 2))(table)
    return table - 0.5 * grads

update = jax.jit(update)
# %% doctor
table = jnp.zeros(6)
touched = []
for _ in range(50):
    table = update(table)
    touched.append(int((table != 0).sum()))
# %% check
assert touched[0] == 2 and table.tolist() == [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]
