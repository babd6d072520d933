# /// case
# today = "clean"
# why = "The cell only prints the two results, to show what jit does."
# ///
# %%
import jax

bias = 0.0
shifted = jax.jit(lambda x: x + bias)
# %% doctor
print(shifted(1.0))
bias = 5.0
print(shifted(1.0))
