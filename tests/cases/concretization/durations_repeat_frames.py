# /// case
# needs = ["equinox"]
# source = "https://github.com/jax-ml/jax/pull/3670"
# today = "ConcretizationTypeError"
# patch = true
# why = "jnp.repeat with traced counts has no static length. Give total_repeat_length, which the module knows."
# ///
# %%
import equinox as eqx
import jax
import jax.numpy as jnp

class LengthRegulator(eqx.Module):
    embedding: eqx.nn.Embedding
    n_frames: int = eqx.field(static=True)

    def __call__(self, phonemes, durations):
        hidden = jax.vmap(self.embedding)(phonemes)
        frames = jnp.repeat(hidden, durations, axis=0)  # <- concretization
        return frames + jnp.arange(self.n_frames)[:, None]

table = jnp.arange(8.0).reshape(4, 2)
regulator = LengthRegulator(eqx.nn.Embedding(weight=table), n_frames=5)

@eqx.filter_jit
def synthesise(model, phonemes, durations):
    return model(phonemes, durations)
# %% doctor
mel = synthesise(regulator, jnp.array([2, 0, 3]), jnp.array([1, 3, 1]))
# %% check
assert mel[:, 0].tolist() == [4, 1, 2, 3, 10]
assert synthesise(regulator, jnp.array([2, 0, 3]), jnp.array([2, 1, 2]))[:, 0].tolist() == [4, 5, 2, 9, 10]
