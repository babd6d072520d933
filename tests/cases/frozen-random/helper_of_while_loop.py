# /// case
# today = "silent"
# why = "The draw is in a helper of the loop's body, so the key must travel in the carry."
# ///
# %% doctor
import jax, jax.numpy as jnp, numpy as np
def propose(x):
    return x + np.random.uniform(0.0, 1.0)  # <- frozen-random
def body(c):
    i, p = c
    return i + 1, p.at[i].set(propose(0.0))
def run():
    return jax.lax.while_loop(lambda c: c[0] < 3, body, (0, jnp.zeros(3)))[1]
p = run()
# %% check
assert len(set(p.tolist())) == 3
