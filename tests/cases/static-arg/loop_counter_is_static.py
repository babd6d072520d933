# /// case
# today = "ValueError"
# why = "The counter of fori_loop is a tracer, and the static parameter is only used as a number."
# ///
# %%
from functools import partial
import jax

@partial(jax.jit, static_argnames="epoch")  # <- static-arg
def decay(w, epoch):
    return w / (1.0 + epoch)
# %% doctor
w = jax.lax.fori_loop(0, 3, lambda i, w: decay(w, i), 12.0)
# %% check
assert w == 2
