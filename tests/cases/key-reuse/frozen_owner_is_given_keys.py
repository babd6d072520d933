# /// case
# today = "clean"
# why = "A frozen object keeps a key, and each call folds the step into it."
# ///
# %%
import jax
from dataclasses import dataclass

@dataclass(frozen=True)
class Sensor:
    key: jax.Array

    def read(self, level, step):
        return level + jax.random.normal(jax.random.fold_in(self.key, step))

sensor = Sensor(jax.random.key(2))
# %% doctor
readings = [float(sensor.read(1.0, step)) for step in range(4)]
calm, storm = (jax.random.normal(part) for part in jax.random.split(sensor.key))
# %% check
assert len(set(readings)) == 4 and calm != storm
