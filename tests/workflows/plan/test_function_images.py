"""A plan runs a function's image, or its unconfined source, only if its user trusts the files."""

import pytest

from sailplane.api.packages import SOURCE
from sailplane.builtin.function_lookup import Functions
from sailplane.builtin.functions.embedded import bundles
from sailplane.builtin.functions.patch_and_transform.function import run
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged
from sailplane.oci.settings import RegistrySettings
from sailplane.pipeline.contract import Transient
from sailplane.workflows.function_images import FunctionImages
from tests.packages.unit.conftest import fast_authority  # noqa: F401
from tests.support import objects as k
from tests.support.definitions import changed
from tests.support.registry import installing
from tests.workflows.plan.cluster import API, actions, unknown
from tests.workflows.plan.test_packages import Packaged

NEW_WIDGET = k.make(API, "Widget", "new", spec={"size": 3})


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.delattr(Functions, "remote")  # No test may look for the cluster's Service.
    return Packaged(monkeypatch)


@pytest.fixture
def started(monkeypatch):
    """The containers that were started. Each patches and transforms."""
    containers = []

    async def start(_, name, container, policy):
        containers.append(container)
        return run

    monkeypatch.setattr(FunctionImages, "_start", start)
    return containers


async def test_a_new_version_runs_by_its_digest_with_its_runtime_config(cluster, started):
    await cluster.with_app()
    function = merged(cluster.push("Function", "f:v2"), {"spec": {"runtimeConfigRef": {"name": "loud"}}})
    own = {"name": "package-runtime", "args": ["--debug"], "env": [{"name": "A", "value": "b"}]}
    template = {"spec": {"selector": {}, "template": {"spec": {"containers": [own]}}}}
    cluster.add(
        k.make(
            "pkg.crossplane.io/v1beta1",
            "DeploymentRuntimeConfig",
            "loud",
            spec={"deploymentTemplate": template},
        )
    )
    assert "on this machine, pass --trust-files" in unknown(await cluster.plan(function, say=print))
    assert "Only `sailplane plan" in unknown(await cluster.plan(function, trusts_files=True)) and not started
    plan = await cluster.plan(function, NEW_WIDGET, trusts_files=True, say=print)
    assert not plan.unknown and ("create", "Disk new-*") in actions(plan)
    (container,) = started
    assert container.image.startswith("example.org/f@sha256:")
    assert (container.arguments, container.variables) == (("--debug",), {"A": "b"})


@pytest.mark.parametrize("cause", [ConnectionRefusedError(), None])
async def test_the_clusters_function_runs_here_only_if_it_cannot_be_reached(
    cluster, started, monkeypatch, cause
):
    async def failing(_):
        error = Transient("it has failed")
        error.__context__ = cause
        raise error

    async def pulled(*_):
        return failing

    await cluster.with_app(cluster.push("Function", "f:v1"))
    monkeypatch.setattr(Functions, "_pulled", pulled)
    problem = unknown(await cluster.plan(NEW_WIDGET, say=print))
    assert "it has failed" in problem and ("--trust-files" in problem) == bool(cause) and not started
    plan = await cluster.plan(NEW_WIDGET, trusts_files=True, say=print)
    assert bool(started) == (not plan.unknown) == bool(cause)


async def test_a_mirrors_copy_of_a_built_in_needs_no_trust(cluster, started, monkeypatch):
    copy = changed(cluster.push("Function", "function-patch-and-transform:v1"), name="f")
    await cluster.with_app()
    assert "set SAILPLANE_MIRRORS=" in unknown(await cluster.plan(copy, say=print))
    await cluster.install(copy)
    monkeypatch.setenv("SAILPLANE_MIRRORS", "xpkg.crossplane.io/crossplane-contrib=example.org")
    assert not ((await cluster.plan(NEW_WIDGET, say=print)).unknown or started)


@pytest.mark.parametrize(
    ("language", "is_installed", "trusts_files", "runs"),
    [
        ("go", False, False, False),
        ("go", True, False, True),
        ("go", False, True, True),
        ("templates", False, False, True),
    ],
)
async def test_unconfined_source_runs_only_if_it_is_trusted_or_installed(
    cluster, monkeypatch, tmp_path, language, is_installed, trusts_files, runs
):
    async def ran(_):
        raise SailplaneError("it has run")

    monkeypatch.setenv("SAILPLANE_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(Functions, "from_source", lambda *_: ran)
    digest = bundles.store({"main": b""}, language, "functions/f", RegistrySettings())
    function = changed(installing("Function", "f", "example.org/p_f:source"), annotations={SOURCE: digest})
    await cluster.with_app(*[function][:is_installed])
    problem = unknown(await cluster.plan(function, NEW_WIDGET, trusts_files=trusts_files))
    assert ("it has run" in problem, "unconfined. If you trust" in problem) == (runs, not runs)
