# /// case
# today = "silent"
# why = "A compiled step copies the key into its next state."
# ///
# %%
import jax
import jax.numpy as jnp

@jax.jit
def step(state, batch):
    noise = jax.random.normal(state["rng"], batch.shape)  # <- key-reuse
    return {"w": state["w"] + noise.sum(), "rng": state["rng"]}, noise.sum()
def train(state):
    out = []
    for b in jnp.ones((4, 2)):
        state, n = step(state, b)
        out.append(float(n))
    return out
# %% doctor
out = train({"w": jnp.zeros(()), "rng": jax.random.PRNGKey(0)})
# %% check
assert len(set(out)) == 4
