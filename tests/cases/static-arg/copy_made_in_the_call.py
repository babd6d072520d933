# /// case
# today = "ValueError"
# why = "The settings are copied in the call itself, with a list in place of a tuple."
# ///
# %%
import dataclasses
import jax, jax.numpy as jnp

@dataclasses.dataclass(frozen=True)
class Layout:
    shape: tuple = (6,)
    order: str = "C"

base = Layout()
fold = jax.jit(lambda x, layout: x.reshape(layout.shape, order=layout.order), static_argnums=1)
# %% doctor
folded = fold(jnp.arange(6), dataclasses.replace(base, shape=[3, 2]))  # <- static-arg
# %% check
assert folded.shape == (3, 2)
