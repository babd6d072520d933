# /// case
# set = "casebook"
# needs = ["flax"]
# source = "Flax discussion: jitting a stochastic module whose output shape varies"
# today = "TracerBoolConversionError"
# scorer_only = "It is slow."
# why = "A Python if tests a random draw, and the outcomes differ in shape. The short one's width is computed inside its slice, and the module is called at two widths, so a patch may not write an observed size into the code."
# ///
# %%
import jax
import jax.numpy as jnp
import flax.linen as nn

class MaybeHalve(nn.Module):
    @nn.compact
    def __call__(self, signal, key=None):
        if key is None:
            key = self.make_rng("coin")
        toss = jax.random.randint(key, (1,), 0, 2)
        if toss[0] == 1:  # <- concretization
            return signal[..., 0:signal.shape[-1] // 2]
        return signal

variables = MaybeHalve().init({"coin": jax.random.PRNGKey(0)}, jnp.ones((2, 6)))
# %% doctor
@jax.jit
def forward(variables, signal, rngs):
    return MaybeHalve().apply(variables, signal, rngs=rngs)

first = forward(variables, jnp.ones((2, 6)), rngs={"coin": jax.random.PRNGKey(1)})
# %% check
import numpy as np
for _width in (6, 10):
    _outs = [forward(variables, jnp.ones((2, _width)), rngs={"coin": k}) for k in jax.random.split(jax.random.PRNGKey(2), 24)]
    assert {int(np.nansum(o[0] if isinstance(o, tuple) else o)) for o in _outs} == {_width, 2 * _width}
