# /// case
# today = "clean"
# needs = ["equinox"]
# why = "Layers split their own keys, and each turn gets a new one."
# ///
# %% doctor
import jax, equinox as eqx

key, first, second = jax.random.split(jax.random.key(0), 3)
layers = [eqx.nn.Linear(4, 4, key=first), eqx.nn.Linear(4, 4, key=second)]
x = jax.numpy.ones(4)
for layer in layers:
    key, subkey = jax.random.split(key)
    x = eqx.nn.Dropout(0.5)(layer(x), key=subkey)
