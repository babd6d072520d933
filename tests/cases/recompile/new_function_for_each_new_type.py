# /// case
# today = "clean"
# why = "Each turn has other argument types, so one shared function would be traced as often."
# ///
# %%
import jax, numpy as np
# %% doctor
kinds = []
for dtype in ("int8", "int16", "int32", "uint8", "float16", "float32"):
    kinds.append(jax.jit(lambda x: x + x)(np.ones(2, dtype)).dtype)
