# /// case
# today = "silent"
# needs = ["keras"]
# why = "A SeedGenerator advances under a jit that Keras does not know of."
# ///
# %% doctor
import jax, keras

seeds = keras.random.SeedGenerator(0)

@jax.jit
def shake(x):
    return x + keras.random.normal((), seed=seeds)  # <- tracer-leak

shaken = [float(shake(1.0)) for _ in range(3)]
# %% check
assert len(set(shaken)) == 3
