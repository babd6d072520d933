# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "Labels of -1 and -100 mark padding. They lie outside the classes, and the mask removes them from the loss and its gradient."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

logits = jax.random.normal(jax.random.key(0), (6, 4))

def tag_loss(logits, labels):
    keep = labels != -1
    losses = -jnp.sum(jax.nn.one_hot(labels, 4) * jax.nn.log_softmax(logits), axis=-1)
    return jnp.sum(losses * keep) / keep.sum()

def token_loss(logits, labels):
    keep = labels != -100
    losses = -jax.nn.log_softmax(logits)[jnp.arange(len(labels)), labels]
    return jnp.sum(jnp.where(keep, losses, 0.0)) / keep.sum()
# %% doctor
tags = jax.jit(jax.value_and_grad(tag_loss))(logits, jnp.array([2, 0, 3, 1, -1, -1]))
tokens = jax.jit(jax.value_and_grad(token_loss))(logits, jnp.array([2, 0, 3, 1, -100, -100]))
# %% check
want = -np.asarray(jax.nn.log_softmax(logits))[range(4), [2, 0, 3, 1]].mean()
for loss, grads in (tags, tokens):
    assert abs(float(loss) - want) < 1e-5
    assert np.isfinite(grads).all() and not np.asarray(grads)[4:].any()
