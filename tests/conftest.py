"""Fixtures for tests that need a control plane.

One plane serves a whole run. The first test to want it starts it, in whichever xdist worker that is, and
the main process stops it. SAILPLANE_TEST_DIR names one that runs already, to use instead, and
SAILPLANE_TEST_BARE=1 leaves out the controller and the emulator. SAILPLANE_WATCH_CACHE=1 gives every plane's API
server a watch cache.
"""

import gc
import os
import re
import resource
import shutil
import sys
import tempfile
import uuid
from pathlib import Path

import hypothesis
import pytest
from filelock import FileLock

from sailplane.local.state import Folder
from tests.support.plane import CLOUDS, Plane, stop
from tests.support.registry import crane, open_registry, runtime_of
from tests.support.sampling import current_seed, sample_step, sampled

pytest_plugins = ["sailplane.testing.fixtures"]

_RUN_FOLDER = pytest.StashKey[Path]()

# Hypothesis would fail a test whose examples are generated slowly, as they are on a busy machine.
hypothesis.settings.register_profile(
    "untimed", deadline=None, suppress_health_check=[hypothesis.HealthCheck.too_slow]
)
hypothesis.settings.load_profile("untimed")


def pytest_addoption(parser):
    parser.addoption("--no-processes", action="store_true", help="fail each test that runs a child process")
    parser.addoption(
        "--sample-integration",
        action="store_true",
        help="apply SAILPLANE_SAMPLE to the integration tests too",
    )


def pytest_configure(config):
    if sample_step() > 1:  # The xdist workers must take the same sample, even if HEAD moves meanwhile.
        os.environ["SAILPLANE_SEED"] = current_seed()
    worker = getattr(config, "workerinput", None)
    config.stash[_RUN_FOLDER] = Path(
        worker["run_folder"] if worker else tempfile.mkdtemp(prefix="sailplane-")
    )


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["run_folder"] = str(node.config.stash[_RUN_FOLDER])


def pytest_terminal_summary(terminalreporter):
    if sample_step() > 1:
        terminalreporter.line(
            f"One in {sample_step()} was taken. SAILPLANE_SEED={current_seed()} takes the same."
        )


def pytest_unconfigure(config):
    if not hasattr(config, "workerinput"):
        stop(Folder(config.stash[_RUN_FOLDER] / "plane"))
        shutil.rmtree(config.stash[_RUN_FOLDER])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if {"plane", "own_plane", "registry"} & set(item.fixturenames):
            item.add_marker(pytest.mark.integration)
    scenarios = [item for item in items if item.path.parent.name == "upstream"]
    for item in scenarios:
        item.add_marker(pytest.mark.scenario)
    left_out = set(scenarios) - set(sampled(scenarios))
    if config.getoption("sample_integration"):
        # The tests of the client and of the caches always run, since the sample is there to find their faults.
        others = [
            item
            for item in items
            if item.get_closest_marker("integration")
            and item.path.parent.name not in ("upstream", "kube", "engine")
        ]
        left_out |= set(others) - set(sampled(others))
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture(autouse=True)
def _no_processes(pytestconfig):
    """`make unit` passes --no-processes. The kernel's count includes children however they were started."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    yield
    if pytestconfig.getoption("no_processes") and resource.getrusage(resource.RUSAGE_CHILDREN) != before:
        pytest.fail("This test ran a process, so it needs the marker `integration`.", pytrace=False)


@pytest.fixture(scope="session")
def plane(pytestconfig):
    if named := os.environ.get("SAILPLANE_TEST_DIR"):
        existing = Plane(Path(named).absolute())
        assert existing.folder.is_running(), f"SAILPLANE_TEST_DIR: no control plane is running in {named}"
        return existing
    run_folder = pytestconfig.stash[_RUN_FOLDER]
    shared = Plane(run_folder / "plane")
    with FileLock(run_folder / "starting"):
        if not shared.folder.is_running():
            shared.up(bare=(bare := os.environ.get("SAILPLANE_TEST_BARE") == "1"), clouds=CLOUDS)
            if not bare:  # It would activate the kinds of tests that are about activation.
                shared.kubectl("delete", "managedresourceactivationpolicy", "default")
    return shared


@pytest.fixture
def own_plane(tmp_path):
    """A plane for one test, which starts it with `.up()`. It is stopped afterwards."""
    own = Plane(tmp_path / "plane")
    yield own
    stop(own.folder)
    shutil.rmtree(own.dir / "etcd", ignore_errors=True)


@pytest.fixture
async def kube(plane):
    """The administrator's client of the shared plane."""
    async with plane.client() as client:
        yield client


@pytest.fixture
def unique(request):
    """A name that this test owns: a DNS label of at most 24 characters."""
    words = re.sub(r"[^a-z0-9]+", "-", request.node.name.lower().removeprefix("test_"))
    return f"t{uuid.uuid4().hex[:7]}-{words[:15]}".rstrip("-")


@pytest.fixture(scope="session")
def registry():
    with open_registry() as running:
        yield running


@pytest.fixture(scope="session")
def server_image(tmp_path_factory):
    """A program that listens where a package's does: crane, as a registry."""
    if sys.platform != "linux":
        pytest.skip("only Linux runs a package's program")
    return runtime_of(crane(), tmp_path_factory.mktemp("image"), "registry", "serve", "--address=:9443")


@pytest.fixture
def no_automatic_collection():
    """As in a controller at rest, which makes too few objects to bring one about."""
    gc.disable()
    yield
    gc.enable()
