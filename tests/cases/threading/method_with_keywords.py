# /// case
# today = "silent"
# why = "The method has a default and **opts, so the state goes in by keyword."
# ///
# %%
import jax, jax.numpy as jnp

class Filter:
    def __init__(self):
        self.x = jnp.zeros(2); self.P = jnp.eye(2)
        self.update = jax.jit(self.update)
    def predict(self):
        self.P = self.P + jnp.eye(2)  # <- tracer-leak
    def update(self, z, r=1.0, **opts):
        self.predict()
        K = self.P @ jnp.linalg.inv(self.P + r * jnp.eye(2))
        self.x = self.x + K @ (z - self.x)  # <- tracer-leak
        self.P = (jnp.eye(2) - K) @ self.P  # <- tracer-leak
        return self.x
# %% doctor
kf = Filter()
xs = [kf.update(jnp.ones(2)) for _ in range(3)]
# %% check
assert xs[2][0] > xs[1][0] > xs[0][0]
