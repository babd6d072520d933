# /// case
# today = "TracerArrayConversionError | UnexpectedTracerError"
# why = "The list does not only grow."
# ///
# %%
import jax, jax.numpy as jnp, numpy as np
acts = []

@jax.jit
def forward(x):
    acts.clear()
    for _ in range(2):
        x = 2 * x
        acts.append(x)  # <- tracer-leak
    return x
# %% doctor
forward(1.); forward(2.)
print(np.array(acts))
# %% check
assert acts == [4, 8]
