# /// case
# today = "UnexpectedTracerError"
# needs = ["keras"]
# why = "The optimizer assigns to its own variables and to the model's."
# ///
# %%
import jax, jax.numpy as jnp, keras
model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1, kernel_initializer="ones")])
opt = keras.optimizers.SGD(0.1); opt.build(model.trainable_variables)

def loss(tv, x):
    y, _ = model.stateless_call(tv, [], x)
    return (y ** 2).mean()

@jax.jit
def train(x):
    g = jax.grad(loss)([v.value for v in model.trainable_variables], x)
    opt.apply(g, model.trainable_variables)  # <- tracer-leak
# %% doctor
train(jnp.ones((2, 2))); train(jnp.ones((2, 2)))
print(model(jnp.ones((1, 2))))
# %% check
assert int(opt.iterations) == 2
