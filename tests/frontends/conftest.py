import pytest

from tests.frontends import faults
from tests.support.kernel import kernel


@pytest.fixture(scope="session")
def shared_kernel():
    with kernel() as started:
        assert started.run("import jax, sys").error is None
        yield started


@pytest.fixture
def session(shared_kernel):
    """A kernel that was wiped, has defined `Meter`, and then loaded the extension, with its trial off."""
    shared_kernel.run("%unload_ext jaxdoctor\n%reset -f\n%reset -f in\nimport sys\nsys.last_value = None")
    shared_kernel.run("get_ipython().config.pop('JaxDoctor', None)")  # `%config` outlives the extension
    shared_kernel.meter = shared_kernel.run(faults.METER).count
    assert shared_kernel.run("%load_ext jaxdoctor\n%config JaxDoctor.trial = False").error is None
    return shared_kernel
