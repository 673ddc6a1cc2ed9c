"""Pulls from the clouds' registries with the controller's own identity, against mocks behind a proxy on loopback."""

import asyncio
import os
from contextlib import aclosing, asynccontextmanager

import pytest

from sailplane.builtin.providers.azure.auth import credentials
from sailplane.builtin.providers.gcp.registry_login import ArtifactRegistryLogin
from sailplane.builtin.registry_logins import RegistryLogins
from sailplane.errors import SailplaneError
from sailplane.formats.images import parse_image
from sailplane.managed.provider import CloudSettings, ProviderSettings
from sailplane.oci.client import Registries
from sailplane.oci.logins import Login
from sailplane.oci.settings import RegistrySettings
from tests.support.cloud_registries import ACR, ECR, ECR_FIPS, GAR, OTHER, USERS, cloud_registries
from tests.support.serving import serving

# The AWS SDK runs in a process of its own.
HOSTS = [pytest.param(ECR, marks=pytest.mark.integration), GAR, ACR]


@pytest.fixture
async def clouds(tmp_path, monkeypatch):
    async with cloud_registries(tmp_path, monkeypatch) as clouds:
        yield clouds


@pytest.fixture
def opened(tmp_path):
    @asynccontextmanager
    async def open_with(verifies_tls=True, **given):
        logins = RegistryLogins(ProviderSettings(clouds=given))
        settings = RegistrySettings(cache=tmp_path / "cache", verifies_tls=verifies_tls)
        try:
            async with aclosing(Registries(settings, logins)) as registries:
                yield registries
        finally:
            await logins.close()

    return open_with


def private(host):
    return parse_image(f"{host}/team/app:v1")


@pytest.mark.parametrize("host", [*HOSTS, pytest.param(ECR_FIPS, marks=pytest.mark.integration)])
async def test_one_login_serves_many_pulls_and_goes_to_no_other_host(clouds, opened, host):
    async with opened() as registries:
        found = await asyncio.gather(*(registries.digest(private(host)) for _ in range(5)))
        assert await (await registries.repository(private(host))).tags() == ["v1"]
        assert await registries.logins_for_program(private(host), []) == [Login(USERS[host], "secret-1")]
        with pytest.raises(SailplaneError, match=r"wants a login.*xpkg login`$"):
            await registries.digest(private(OTHER))
    assert found == [clouds.digest] * 5 and clouds.logins == 1
    assert {each for each, given in clouds.sent if Login(USERS[host], "secret-1").basic in given} == {host}


@pytest.mark.parametrize("host", [GAR, ACR])
async def test_no_cloud_is_asked_for_a_public_image_or_beside_a_pull_secret(clouds, opened, host):
    clouds.valid.add((host, "ada:correct"))
    async with opened() as registries:
        assert await registries.digest(public := parse_image(f"{host}/public/app:v1")) == clouds.digest
        assert await registries.logins_for_program(public, []) == []
        assert await registries.digest(private(host), [Login("ada", "correct")]) == clouds.digest
    assert set(clouds.asked) == {host}


@pytest.mark.parametrize("host", HOSTS)
async def test_a_missing_identity_is_named_after_the_anonymous_pull(clouds, opened, monkeypatch, host):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    for name in ("GOOGLE_APPLICATION_CREDENTIALS", "AZURE_FEDERATED_TOKEN_FILE"):
        os.unlink(os.environ[name])  # noqa: PTH108
    async with opened() as registries:
        with pytest.raises(
            SailplaneError, match=r"wants a login.*no login of its own: the login to \w+ failed"
        ):
            await registries.digest(private(host))
    assert set(clouds.asked) == {host}


@pytest.mark.parametrize("host", [ECR, GAR, ACR])
@pytest.mark.parametrize("emulated", ["aws", "gcp", "azure"])
async def test_an_emulated_control_plane_asks_no_cloud(clouds, opened, host, emulated):
    async with opened(**{emulated: CloudSettings(emulator="http://127.0.0.1:1")}) as registries:
        with pytest.raises(SailplaneError, match=r"no login of its own: \w+ is (not )?emulated"):
            await registries.digest(private(host))
    assert set(clouds.asked) == {host}


async def test_the_login_goes_to_no_other_token_service_and_needs_a_verified_certificate(clouds, opened):
    async with opened(verifies_tls=False) as registries:
        with pytest.raises(SailplaneError, match="wants a login"):
            await registries.digest(private(GAR))
    assert not clouds.logins
    clouds.realm_host = OTHER
    async with opened() as registries:
        with pytest.raises(SailplaneError, match=f"wants the cloud's login sent to {OTHER}"):
            await registries.digest(private(GAR))
    assert OTHER not in dict(clouds.sent)


async def test_a_login_that_the_registry_refuses_is_not_quoted(clouds, opened):
    async with opened() as registries:
        await registries.digest(private(ACR))
        clouds.valid.clear()
        with pytest.raises(SailplaneError, match="refused the controller's cloud identity") as caught:
            await registries.digest(private(ACR))
    assert "secret-" not in str(caught.value) and clouds.logins == 1


async def test_azure_logs_in_with_a_secret_before_a_federated_token(clouds, opened, monkeypatch):
    for _ in range(2):
        async with opened() as registries:
            await registries.digest(private(ACR))
        monkeypatch.setenv("AZURE_CLIENT_SECRET", "given")
    federated, with_secret = clouds.entra_forms
    assert (federated["client_assertion"], with_secret["client_secret"]) == ("pod-token", "given")


@pytest.mark.parametrize("token", ["from-entra", "of-another-tenant"])
async def test_azure_falls_back_on_the_managed_identity(clouds, opened, monkeypatch, token):
    def metadata(call):
        assert (call.query["client_id"], call.query["resource"]) == (
            "app",
            "https://containerregistry.azure.net",
        )
        return 200, {"access_token": token, "expires_in": "3600"}

    monkeypatch.delenv("AZURE_FEDERATED_TOKEN_FILE")
    with serving(metadata) as url:
        monkeypatch.setattr(credentials, "METADATA_SERVICE", url)
        async with opened() as registries:
            (found,) = await asyncio.gather(registries.digest(private(ACR)), return_exceptions=True)
    if token == "from-entra":
        assert found == clouds.digest
    else:
        assert "answered the exchange with 401" in str(found) and token not in str(found)


@pytest.mark.parametrize(
    ("name", "value"),
    [("AZURE_ENVIRONMENT", "AzureChinaCloud"), ("AZURE_AUTHORITY_HOST", "https://login.microsoftonline.us/")],
)
async def test_a_token_of_one_azure_cloud_goes_to_no_other(clouds, opened, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    async with opened() as registries:
        with pytest.raises(SailplaneError, match=f"cloud, and {ACR} is not"):
            await registries.digest(private(ACR))
    assert set(clouds.asked) == {ACR}


@pytest.mark.parametrize(
    "host",
    [
        ECR,
        "123456789012.dkr.ecr.cn-north-1.amazonaws.com.cn",
        "123456789012.dkr-ecr.us-east-1.on.aws",
        "123456789012.dkr-ecr-fips.us-gov-west-1.on.aws",
        "gcr.io",
        "eu.gcr.io",
        "us-docker.pkg.dev",
        "docker.me-central2.rep.pkg.dev",
        "shop-a1b2c3.azurecr.io",
        "shop.azurecr.cn",
    ],
)
def test_only_a_clouds_own_hosts_match(host):
    logins = RegistryLogins(ProviderSettings())
    assert logins.serves(host)
    others = [
        f"{host}.example.org",
        f"{host}:8443",
        f"{host}\n",
        f"{host}@example.org",
        f"example.org/{host}",
    ]
    assert not any(map(logins.serves, [*others, f"a.example.org.{host}", f"{host[:-1]}x"]))


@pytest.mark.parametrize(
    "host",
    [
        "123456789012.dkr.ecr.s3.amazonaws.com",
        "123456789012.dkr.ecr.eu-west-1.s3.amazonaws.com",
        "123456789012.dkr.ecr.eu-west-1.amazonaws.com.cn",
        "123456789012.dkr.ecr.eu-west-1.on.aws",
        "notgcr.io",
        "us-python.pkg.dev",
        "azurecr.io",
        "shop.notazurecr.io",
    ],
)
def test_a_host_that_resembles_a_registry_does_not_match(host):
    assert not RegistryLogins(ProviderSettings()).serves(host)


@pytest.fixture
def answers(monkeypatch):
    """What the cloud does at each login: the seconds that it takes, and the login's lifetime or an error."""
    script = []

    async def login(self, host):
        seconds, outcome = script.pop(0)
        await asyncio.sleep(seconds)
        if isinstance(outcome, str):
            raise SailplaneError(outcome)
        return Login("user", f"at {asyncio.get_running_loop().time():.0f}"), outcome

    monkeypatch.setattr(ArtifactRegistryLogin, "login", login)
    return script


async def outcomes(logins, *pauses):
    found = []
    for pause in pauses:
        await asyncio.sleep(pause)
        try:
            found.append((await logins.login(GAR)).password)
        except SailplaneError as error:
            found.append(str(error).removeprefix("the login to GCP failed: "))
    return found


@pytest.mark.looptime
async def test_a_login_is_renewed_before_it_expires_and_soon_after_it_is_refused(answers):
    answers += [(0, 3600)] * 3
    logins = RegistryLogins(ProviderSettings())
    assert await outcomes(logins, 0, 2900, 200) == ["at 0", "at 0", "at 3100"]
    logins.discard(GAR)
    assert await outcomes(logins, 1, 30) == ["at 3100", "at 3131"]


@pytest.mark.looptime
async def test_a_failure_is_remembered_and_a_slow_login_serves_the_next_pull(answers):
    answers += [(0, "no identity"), (15, 3600)]
    assert await outcomes(RegistryLogins(ProviderSettings()), 0, 20, 20, 0) == [
        "no identity",
        "no identity",
        "no answer came within 10 s",
        "at 55",
    ]
