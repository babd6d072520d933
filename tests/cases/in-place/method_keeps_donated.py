# /// case
# today = "RuntimeError | ValueError"
# why = "A method keeps the array that the next call donates."
# ///
# %%
import jax, jax.numpy as jnp

class Album:
    def __init__(self):
        self.frames = []
    def snap(self, picture):
        self.frames.append(picture)  # <- in-place

blur = jax.jit(lambda x: x / 2, donate_argnums=0)
# %% doctor
album, canvas = Album(), jnp.ones(2)
for _ in range(2):
    album.snap(canvas)
    canvas = blur(canvas)
film = jnp.stack(album.frames)
# %% check
assert film[:, 0].tolist() == [1, 0.5]
