# /// case
# today = "clean"
# why = "The line is there for its error."
# ///
# %%
import jax.numpy as jnp, numpy as np
# %% doctor
with np.testing.assert_raises(ValueError):
    jnp.zeros(2).at[:].set(jnp.ones(3))
done = True
