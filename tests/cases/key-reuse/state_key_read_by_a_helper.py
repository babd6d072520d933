# /// case
# today = "silent"
# patch = false
# why = "The step hands its whole state to a helper, which draws from the key in it."
# ///
# %%
import jax

def noise(state):
    return jax.random.normal(state["rng"])  # <- key-reuse

@jax.jit
def step(state):
    kick = noise(state)
    return {**state, "x": state["x"] + kick}, kick

state = {"x": 0.0, "rng": jax.random.key(0)}
# %% doctor
kicks = []
for _ in range(4):
    state, kick = step(state)
    kicks.append(float(kick))
# %% check
assert len(set(kicks)) == 4
