# /// case
# needs = ["equinox"]
# source = "https://github.com/patrick-kidger/equinox/issues/498"
# today = "silent"
# patch = true
# why = "The module keeps one key as a field and gives it to dropout on every call, so each pass has the same mask. Pass a fresh key per call."
# ///
# %%
import equinox as eqx
import jax
import jax.numpy as jnp

class Regressor(eqx.Module):
    drop: eqx.nn.Dropout
    key: jax.Array

    def __init__(self, key):
        self.drop = eqx.nn.Dropout(0.5)
        self.key = key  # <- key-reuse

    def __call__(self, x):
        return self.drop(x, key=self.key)  # <- key-reuse
# %% doctor
net = Regressor(jax.random.key(7))
passes = []
for step in range(6):
    passes.append(net(jnp.ones(32)))  # <- key-reuse
# %% check
assert len({tuple(p.tolist()) for p in passes}) == 6
assert set(jnp.stack(passes).ravel().tolist()) == {0.0, 2.0}
