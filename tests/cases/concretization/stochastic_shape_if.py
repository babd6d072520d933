# /// case
# set = "casebook"
# needs = ["flax"]
# source = "Flax discussion: jitting a stochastic module whose output shape varies"
# today = "TracerBoolConversionError"
# why = "A Python if tests a random draw, which is traced under jit, and the two outcomes differ in shape, so a bare lax.cond fails too. Pad or mask to full width, or draw the coin outside jit and pass it as a static Python bool."
# ///
# %%
import jax
import jax.numpy as jnp
import flax.linen as nn

class RandomTruncate(nn.Module):
    @nn.compact
    def __call__(self, features):
        heads = jax.random.bernoulli(self.make_rng("coin"))
        keep = features.shape[-1] // 2
        if heads:  # <- concretization
            return features[..., :keep]
        return features

layer = RandomTruncate()
features = jnp.arange(1.0, 25.0).reshape(4, 6)
variables = layer.init({"coin": jax.random.PRNGKey(0)}, features)
print(layer.apply(variables, features, rngs={"coin": jax.random.PRNGKey(5)}).shape)
# %% doctor
@jax.jit
def forward(variables, features, key):
    return layer.apply(variables, features, rngs={"coin": key})

draws = [forward(variables, features, k) for k in jax.random.split(jax.random.PRNGKey(1), 24)]
# %% check
import numpy as np
_x = np.arange(1.0, 25.0).reshape(4, 6)
def _kind(out):
    out = np.asarray(out[0] if isinstance(out, tuple) else out)
    if out.shape == (4, 6) and (out == _x).all():
        return "whole"
    assert out.shape in [(4, 3), (4, 6)] and (out[:, :3] == _x[:, :3]).all() and not np.nan_to_num(out[:, 3:]).any()
    return "half"
_kinds = [_kind(o) for o in draws]
assert len(_kinds) == 24 and 4 <= _kinds.count("half") <= 20
