"""Takes the README's screenshot in a real JupyterLab and kernel: python -m scripts.screenshot [FILE]"""

import argparse
import tempfile
from pathlib import Path

from tests.browser.chromium import chromium
from tests.browser.lab import Lab, expect
from tests.browser.server import jupyter_server

CELLS = (
    """\
%load_ext jaxdoctor
import jax, jax.numpy as jnp

class Meter:
    total = 0.0

    def add(self, x):
        self.total = self.total + x.sum()
        return x * 2""",
    """\
%%jaxdoctor
meter = Meter()
step = jax.jit(meter.add)
out = step(step(jnp.ones(3)))""",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", default="docs/screenshot.png")
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--width", type=int, default=1280)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as home, jupyter_server(Path(home)) as server, chromium() as browser:
        lab = Lab(browser, *server)
        lab.page.set_viewport_size({"width": options.width, "height": 900})
        if options.dark:
            lab.command("apputils:change-theme", theme="JupyterLab Dark")
        lab.command("application:toggle-left-area")
        lab.open(*CELLS, name="meter.ipynb")
        lab.run(0, 1)
        expect(lab.sidebar.get_by_text("verified", exact=True).first).to_be_visible()
        lab.command("docmanager:save")
        lab.page.screenshot(path=options.file)


if __name__ == "__main__":
    main()
