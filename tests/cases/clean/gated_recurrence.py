# /// case
# set = "casebook"
# needs = ["flax"]
# source = "https://flax.readthedocs.io/en/latest/api_reference/flax.linen/_autosummary/flax.linen.cond.html"
# today = "clean"
# why = "Nothing is wrong: both nn.cond branches create the same named layer and return the same shape, and nn.scan's per-step output may differ in shape from its carry."
# ///
# %%
import jax
import jax.numpy as jnp
import flax.linen as nn

class Cell(nn.Module):
    @nn.compact
    def __call__(self, h, x):
        h = 0.5 * h + nn.Dense(2, kernel_init=nn.initializers.ones)(x)
        return h, h.sum()

class Reader(nn.Module):
    @nn.compact
    def __call__(self, inputs):
        Recurrence = nn.scan(Cell, variable_broadcast="params", split_rngs={"params": False})
        h, totals = Recurrence()(jnp.zeros(2), inputs)

        def rising(mdl, h):
            return nn.Dense(1, kernel_init=nn.initializers.ones, name="head")(h)

        def falling(mdl, h):
            return -nn.Dense(1, kernel_init=nn.initializers.ones, name="head")(h)

        return nn.cond(totals[-1] > totals[0], rising, falling, self, h), totals
# %% doctor
inputs = jnp.array([[1.0, 1.0, 2.0], [-1.0, 0.0, 0.0], [0.0, 2.0, 0.0]])
reader = Reader()
variables = reader.init(jax.random.key(0), inputs)
verdict, totals = jax.jit(reader.apply)(variables, inputs)
# %% check
assert verdict.tolist() == [-5.0] and totals.tolist() == [8.0, 2.0, 5.0]
