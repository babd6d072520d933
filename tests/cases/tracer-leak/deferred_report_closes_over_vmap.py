# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/pull/13022"
# today = "UnexpectedTracerError"
# patch = false
# why = "The mapped function files a lambda that closes over its traced residual, and the report calls it after vmap has ended. Return the residual and file it outside."
# ///
# %%
import jax
import jax.numpy as jnp

class Report:
    def __init__(self):
        self.sections = {}

    def render(self):
        return {title: float(make()) for title, make in self.sections.items()}

report = Report()

def fit_level(series):
    level = series.mean()
    residual = series - level
    report.sections["worst residual"] = lambda: jnp.abs(residual).max()  # <- tracer-leak
    return level
# %% doctor
panel = jnp.array([[1.0, 2.0, 3.0], [0.0, 0.0, 9.0]])
levels = jax.vmap(fit_level)(panel)
page = report.render()
# %% check
assert levels.tolist() == [2.0, 3.0] and page == {"worst residual": 6.0}
