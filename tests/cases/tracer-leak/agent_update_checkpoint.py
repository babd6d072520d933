# /// case
# set = "casebook"
# needs = ["optax"]
# source = "https://github.com/world-modelz/dreamax/issues/14"
# today = "TracerArrayConversionError"
# why = "The jitted update ends by calling a helper that stores the new parameters and optimiser state on self. Pass the state in, return it, and store it outside the jit."
# ///
# %%
import jax
import jax.numpy as jnp
import numpy as np
import optax

class Agent:
    def __init__(self):
        self.opt = optax.sgd(0.25, momentum=0.5)
        params = {"w": jnp.zeros(2)}
        self.state = (params, self.opt.init(params))
        self.update = jax.jit(self._update)

    def _commit(self, params, opt_state):
        self.state = params, opt_state  # <- tracer-leak

    def _update(self, target):
        params, opt_state = self.state
        loss, grads = jax.value_and_grad(lambda p: jnp.sum((p["w"] - target) ** 2))(params)
        deltas, opt_state = self.opt.update(grads, opt_state)
        self._commit(optax.apply_updates(params, deltas), opt_state)  # <- tracer-leak
        return loss
# %%
agent = Agent()
losses = [float(agent.update(jnp.array([4.0, 0.0]))) for _ in range(3)]
# %% doctor
snapshot = jax.tree.map(np.asarray, agent.state[0])
# %% check
assert losses == [16.0, 4.0, 0.0] and snapshot["w"].tolist() == [5.0, 0.0]
