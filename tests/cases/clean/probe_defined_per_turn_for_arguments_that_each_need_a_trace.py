# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "`probe` is defined in the loop, but each turn gives it another shape, so one shared function would be compiled just as often. Nothing can be saved."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
ranks = []
for shape in [(), (2,), (2, 2), (1, 2, 2), (3,), (3, 1)]:
    @jax.jit
    def probe(block):
        assert block.shape == shape
        return block.ndim

    ranks.append(int(probe(jnp.zeros(shape))))
# %% check
assert ranks == [0, 1, 2, 3, 1, 2]
