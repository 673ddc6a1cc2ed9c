"""The real Helm pulls a chart from mocks of the clouds' registries, with the controller's own identity."""

import io
import tarfile
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from sailplane.builtin.providers.helm.provider import HelmProvider
from sailplane.errors import SailplaneError
from sailplane.managed.provider import ProviderSettings
from sailplane.oci.logins import Login
from sailplane.workflows.render.offline import with_string_data_encoded
from tests.support import objects as k
from tests.support.cloud_registries import ACR, ECR, GAR, OTHER, USERS, cloud_registries
from tests.support.cluster_identities import kubeconfig
from tests.support.externals import desired
from tests.support.programs import program
from tests.support.reader import Snapshot

pytestmark = pytest.mark.integration
API = "helm.m.crossplane.io/v1beta1"


def chart_archive():
    text, archive = b"{apiVersion: v2, name: app, version: 1.0.0}", io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        (member := tarfile.TarInfo("app/Chart.yaml")).size = len(text)
        tar.addfile(member, io.BytesIO(text))
    return archive.getvalue()


@pytest.fixture(scope="module", autouse=True)
def _downloaded():
    """Helm is fetched before a test sends all traffic to its mocks."""
    program("helm")


@pytest.fixture
async def clouds(tmp_path, monkeypatch):
    async with cloud_registries(tmp_path, monkeypatch) as clouds:
        clouds.publish_chart(chart_archive(), "1.0.0")
        yield clouds


@asynccontextmanager
async def opened(**settings):
    provider = HelmProvider(ProviderSettings(**settings))
    try:
        yield provider
    finally:
        await provider.close()


async def pull(provider, repository, config="ClusterProviderConfig", login=None, **parameters):
    """Pull as a Release in the namespace `team` does, and return the file's name."""
    chart = {"name": "app", "repository": f"oci://{repository}"} | ({"pullSecretRef": login} if login else {})
    wanted = desired(API, "Release", "app", chart=chart, **parameters)
    wanted.obj["metadata"]["namespace"] = "team"
    wanted.obj["spec"]["providerConfigRef"] = {"kind": config, "name": "default"}
    credentials = {"source": "Secret", "secretRef": {"namespace": "team", "name": "cluster", "key": "value"}}
    secret = k.make("v1", "Secret", "cluster", "team", stringData={"value": kubeconfig({"token": "t"})})
    namespace = "team" if config == "ProviderConfig" else ""
    objects = [
        with_string_data_encoded(secret),
        k.make(API, config, "default", namespace, spec={"credentials": credentials}),
    ]
    async with (
        provider._connect(wanted.obj, Snapshot(objects)) as external,
        external._helm(wanted, "team") as helm,
    ):
        return Path(await helm._pull("1.0.0")).name


@pytest.mark.parametrize("host", [ECR, GAR, ACR])
async def test_a_private_chart_is_pulled_with_the_clouds_login(clouds, host):
    async with opened() as provider:
        assert [await pull(provider, f"{host}/team") for _ in range(2)] == ["app-1.0.0.tgz"] * 2
        with pytest.raises(SailplaneError, match="helm pull failed"):
            await pull(provider, f"{OTHER}/team")
    assert clouds.logins == 1
    assert {each for each, given in clouds.sent if Login(USERS[host], "secret-1").basic in given} == {host}


async def test_no_cloud_is_asked_for_a_public_chart_or_beside_a_pull_secret(clouds):
    clouds.valid.add((ACR, "ada:correct"))
    async with opened() as provider:
        await pull(provider, f"{ACR}/public", "ProviderConfig")
        await pull(provider, f"{ACR}/team", login={"username": "ada", "password": "correct"})
        with pytest.raises(SailplaneError, match="helm pull failed"):
            await pull(provider, f"{ACR}/team", login={"username": "ada", "password": "wrong"})
    assert set(clouds.asked) == {ACR}


async def test_the_identity_is_lent_only_to_a_trusted_namespace_and_over_verified_tls(clouds):
    async with opened() as provider:
        with pytest.raises(SailplaneError, match=r"without a login: .* --trusted-namespace team"):
            await pull(provider, f"{GAR}/team", "ProviderConfig")
        for switch in ("insecureSkipTLSVerify", "plainHTTP"):
            with pytest.raises(SailplaneError, match=f"Remove spec.forProvider.{switch}"):
                await pull(provider, f"{GAR}/team", **{switch: True})
    assert not clouds.logins
    async with opened(trusted_namespaces=frozenset({"team"})) as provider:
        assert await pull(provider, f"{GAR}/team", "ProviderConfig")
