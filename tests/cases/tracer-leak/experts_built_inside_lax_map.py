# /// case
# needs = ["flax"]
# source = "https://github.com/google/flax/issues/3665"
# today = "UnexpectedTracerError"
# patch = true
# why = "The compact method first calls its Dense inside jax.lax.map, so the parameters would be created under an inner trace. Use a lifted transform, or apply the layer outside the loop."
# ///
# %%
import jax
import jax.numpy as jnp
import flax.linen as nn

class ChunkedFeedForward(nn.Module):
    width: int

    @nn.compact
    def __call__(self, tokens):
        chunks = tokens.reshape(2, -1, tokens.shape[-1])
        project = nn.Dense(self.width, kernel_init=nn.initializers.ones)
        hidden = jax.lax.map(lambda chunk: nn.relu(project(chunk)), chunks)  # <- tracer-leak
        return hidden.reshape(-1, self.width)
# %% doctor
tokens = jnp.array([[1.0, 2.0], [-3.0, 1.0], [0.5, 0.5], [4.0, 0.0]])
block = ChunkedFeedForward(3)
variables = block.init(jax.random.key(0), tokens)
features = block.apply(variables, tokens)
# %% check
assert features.tolist() == [[3.0] * 3, [0.0] * 3, [1.0] * 3, [4.0] * 3]
assert sum(leaf.size for leaf in jax.tree.leaves(variables)) == 9
