# /// case
# today = "ValueError"
# why = "The dict holds only numbers that are used as data."
# ///
# %%
from functools import partial
import jax

@partial(jax.jit, static_argnums=(1,))  # <- static-arg
def growth(n, rates):
    return n * (rates["birth"] - rates["death"])
# %% doctor
net = growth(10.0, dict(birth=0.5, death=0.25))
# %% check
assert net == 2.5
