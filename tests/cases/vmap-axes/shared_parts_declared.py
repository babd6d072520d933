# /// case
# needs = ["flax"]
# today = "clean"
# why = "Time-major data, a shared entry of a dict, a shared variable and a batched keyword all have their axes."
# ///
# %%
import jax, jax.numpy as jnp
from flax import nnx

class Gain(nnx.Variable):
    pass

class Bank(nnx.Module):
    def __init__(self):
        self.taps = nnx.Param(jnp.ones((3, 2)))
        self.gain = Gain(jnp.array(2.0))

@nnx.vmap(in_axes=(nnx.StateAxes({Gain: None, ...: 0}), None))
def respond(bank, x):
    return bank.gain[...] * bank.taps[...] @ x

def score(bundle, series, *, weight):
    return weight * (bundle["slope"] * series - bundle["shift"].sum()).sum()
# %% doctor
heard = respond(Bank(), jnp.ones(2))
bundle = {"slope": jnp.arange(4.0), "shift": jnp.zeros(2)}
scores = jax.vmap(score, in_axes=({"slope": 0, "shift": None}, 1))(bundle, jnp.ones((6, 4)), weight=jnp.ones(4))
# %% check
assert heard.tolist() == [4, 4, 4] and scores.tolist() == [0, 6, 12, 18]
