# /// case
# today = "ValueError"
# needs = ["keras"]
# why = "There is no layer, so a key has to be passed in."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import jax, keras

@jax.jit
def shake(x):
    return x + keras.random.normal(())  # <- frozen-random
# %% doctor
out = [float(shake(0.0)) for _ in range(3)]
# %% check
assert len(set(out)) == 3
