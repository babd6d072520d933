# /// case
# today = "silent"
# why = "A jitted method of a pytree class updates two fields of its own copy."
# ///
# %%
import dataclasses, jax, jax.numpy as jnp

@jax.tree_util.register_dataclass
@dataclasses.dataclass
class Ball:
    height: jax.Array
    speed: jax.Array

    @jax.jit
    def fall(self, dt):
        self.speed = self.speed + 10 * dt  # <- tracer-leak
        self.height = self.height - self.speed * dt  # <- tracer-leak
# %% doctor
ball = Ball(jnp.array(100.0), jnp.array(0.0))
ball.fall(1.0)
ball.fall(1.0)
# %% check
assert (float(ball.height), float(ball.speed)) == (70.0, 20.0)
