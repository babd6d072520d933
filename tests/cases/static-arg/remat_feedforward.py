# /// case
# set = "casebook"
# needs = ["flax"]
# source = "https://github.com/google/flax/pull/2457"
# today = "TracerBoolConversionError"
# why = "nn.remat counts self as argument 0, so static_argnums=(1,) freezes x and leaves the train flag traced. The flag is argument 2."
# ///
# %%
import jax
import jax.numpy as jnp
import flax.linen as nn

class FeedForward(nn.Module):
    @nn.compact
    def __call__(self, x, train):
        x = nn.Dense(2, kernel_init=nn.initializers.ones)(x)
        if train:
            x = 0.5 * x
        return x

class Encoder(nn.Module):
    @nn.compact
    def __call__(self, x, train):
        Block = nn.remat(FeedForward, static_argnums=(1,))  # <- static-arg
        for i in range(2):
            x = Block(name=f"block{i}")(x, train)
        return x
# %% doctor
tokens = jnp.array([[1.0, 2.0]])
encoder = Encoder()
weights = encoder.init(jax.random.key(0), tokens, False)
train_out = encoder.apply(weights, tokens, True)
eval_out = encoder.apply(weights, tokens, False)
# %% check
assert train_out.tolist() == [[1.5, 1.5]] and eval_out.tolist() == [[6.0, 6.0]]
