from importlib.util import find_spec

import pytest

from tests.browser.chromium import chromium, find_chromium
from tests.browser.server import BUNDLE, INSTALLED, SERVER, jupyter_server


@pytest.fixture(scope="package")
def browser():
    if not find_chromium():
        pytest.skip("no browser: install Chromium, or name one in JAXDOCTOR_TEST_BROWSER")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def shared_lab(browser, tmp_path_factory):
    from tests.browser.lab import Lab

    if not (SERVER or find_spec("jupyterlab")):
        pytest.skip("JupyterLab is not installed")
    if not (INSTALLED or BUNDLE.is_dir()):
        pytest.fail("the panel is not built: run `npm ci && npm run build` in labextension/")
    with jupyter_server(tmp_path_factory.mktemp("jupyter")) as server:
        yield Lab(browser, *server)


@pytest.fixture
def lab(shared_lab, request):
    """One page serves every test, since loading JupyterLab costs more than most tests do."""
    shared_lab.use_folder(request.node.originalname)
    yield shared_lab
    shared_lab.reset()
    errors, shared_lab.errors[:] = shared_lab.errors[:], []
    assert errors == []
