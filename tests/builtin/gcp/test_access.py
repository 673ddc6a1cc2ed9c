"""From a GCP ProviderConfig to the plugin's configuration."""

import base64
import json
import os
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from sailplane.api.objects import GVK, Ref
from sailplane.builtin.providers.gcp.auth.access import EMULATED_LOGIN, EMULATED_PROJECT, read_access
from sailplane.builtin.providers.gcp.auth.credentials import Login
from sailplane.builtin.providers.gcp.catalog import GROUPS
from sailplane.errors import SailplaneError
from sailplane.managed.provider import CloudSettings, ProviderSettings
from sailplane.managed.provider_configs.configs import Config, Configs
from tests.support.objects import make
from tests.support.reader import Snapshot

PEM = (
    rsa.generate_private_key(65537, 1024)
    .private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    .decode()
)
KEY = {
    "type": "service_account",
    "client_email": "robot@shop.iam.gserviceaccount.com",
    "private_key": PEM,
    "token_uri": "https://oauth2.googleapis.com/token",
}
USER = {"type": "authorized_user", "client_id": "id", "client_secret": "hush", "refresh_token": "refresh-me"}
FEDERATED = {"type": "external_account", "credential_source": {"file": "/var/run/token"}}
TEXT = json.dumps(KEY, indent=2)


async def access_for(
    data=TEXT,
    source="Secret",
    *,
    tenant=False,
    flags=None,
    trusted=(),
    given=None,
    kept_in="crossplane-system",
    **spec,
):
    namespace = "team" if tenant else ""
    selector = {"namespace": kept_in, "name": "gcp", "key": "creds"}
    spec = {
        "projectID": "shop",
        "credentials": {"source": source, "secretRef": selector, **(given or {})},
    } | spec
    kind = "ProviderConfig" if tenant else "ClusterProviderConfig"
    encoded = base64.b64encode(data if isinstance(data, bytes) else data.encode()).decode()
    reader = Snapshot(
        [
            make("gcp.m.upbound.io/v1beta1", kind, "main", namespace, spec=spec),
            make("v1", "Secret", "gcp", namespace or kept_in, data={"creds": encoded}),
        ]
    )
    obj = make("pubsub.gcp.m.upbound.io/v1beta1", "Topic", "a", "team")
    obj["spec"] = {"providerConfigRef": {"kind": kind, "name": "main"}}
    settings = ProviderSettings(
        clouds={"gcp": flags or CloudSettings()}, trusted_namespaces=frozenset(trusted)
    )
    return (await Configs(GROUPS, settings, read_access).read(obj, reader))[1]


@pytest.mark.parametrize(
    "data",
    [
        TEXT + "\n",
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        base64.b64encode(TEXT.encode()) + b"\n",
        base64.encodebytes(TEXT.encode("utf-8-sig")),
        TEXT.replace("\\n", "\n"),
        TEXT.replace("\\n", "\\\\n"),
        json.dumps(TEXT),
        json.dumps(KEY | {"token_uri": "https://accounts.google.com/o/oauth2/token"}),
    ],
    ids=["newline", "bom", "powershell", "base64", "wrapped", "echo", "escaped", "quoted", "old"],
)
async def test_a_key_is_read_however_it_was_saved(data):
    assert json.loads((await access_for(data, tenant=True)).login.key) == KEY


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        ("", "it is empty"),
        (" \n", "it is empty"),
        ("/var/run/secrets/key.json", "it is not JSON"),
        ('"/etc/key.json"', "it is not JSON"),
        ("[" * 100_000, "it is not a JSON object"),
        ("{}", 'its "type" is not one of'),
        ('{"type": []}', 'its "type" is not one of'),
        (json.dumps(KEY | {"client_email": None}), 'it has no "client_email"'),
        (json.dumps(KEY | {"private_key": PEM[:200]}), '"private_key" is damaged'),
        (json.dumps(KEY | {"universe_domain": "example.com"}), "universe_domain"),
        (json.dumps(KEY | {"token_uri": "https://example.com/token"}), "token_uri must be"),
        (json.dumps(USER | {"token_uri": ["x"]}), "token_uri must be"),
        (json.dumps(FEDERATED), "name files, URLs or programs"),
        (json.dumps({"type": "impersonated_service_account"}), "name files, URLs or programs"),
    ],
    ids=range(14),
)
async def test_a_tenants_unusable_key_is_refused_without_being_quoted(data, problem):
    with pytest.raises(SailplaneError, match=f"'creds' of the Secret team/gcp: .*{problem}") as caught:
        await access_for(data, tenant=True)
    assert PEM[40:60] not in str(caught.value)


async def test_a_tenants_key_keeps_only_checked_fields_whatever_their_case_or_order():
    extra = (
        '"Type": "external_account", "TOKEN_URI": "https://example.com", "credential_source": {"file": "/a"}}'
    )
    text = '{"type": "external_account", ' + json.dumps(KEY)[1:-1] + ", " + extra
    assert json.loads((await access_for(text, tenant=True)).login.key) == KEY


@pytest.mark.parametrize(
    "who", [{}, {"tenant": True, "trusted": ["team"]}, {"kept_in": "team", "trusted": ["team"]}]
)
async def test_an_administrator_may_use_federated_credentials(who):
    assert json.loads((await access_for(json.dumps(FEDERATED), **who)).login.key) == FEDERATED


@pytest.mark.parametrize("key", [FEDERATED, KEY | {"token_uri": "https://example.com/token"}])
async def test_a_secret_that_a_tenant_can_edit_is_a_tenants_whoever_names_it(key):
    with pytest.raises(SailplaneError, match=r"is in crossplane-system, or .* --trusted-namespace team"):
        await access_for(json.dumps(key), kept_in="team")
    assert json.loads((await access_for(kept_in="team")).login.key) == KEY


@pytest.mark.parametrize(
    "source",
    ["None", "InjectedIdentity", "ImpersonateServiceAccount", "Environment", "Filesystem", "Upbound"],
)
@pytest.mark.parametrize(
    "flags", [None, CloudSettings(profile="default"), CloudSettings(emulator="http://a")]
)
async def test_a_tenant_cannot_borrow_the_controllers_identity(source, flags):
    with pytest.raises(
        SailplaneError, match="would lend the controller's own identity to the namespace team"
    ):
        await access_for(source=source, tenant=True, flags=flags)


async def test_a_token_cannot_be_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kubeconfig").touch()
    for text in ("", "/etc/passwd", "~/key", "a/../../etc/passwd", "kubeconfig", TEXT):
        with pytest.raises(SailplaneError, match="it is not an access token"):
            await access_for(text, "AccessToken", tenant=True)
    assert (await access_for("Bearer ya29.a-b_c\r\n", "AccessToken")).login == Login(
        access_token="ya29.a-b_c"
    )


async def test_only_the_controllers_own_login_sees_its_variables(monkeypatch):
    own = {"GOOGLE_APPLICATION_CREDENTIALS": "/own.json", "HOME": "/home/controller"}
    for name, value in (own | {"HTTPS_PROXY": "http://proxy", "GOOGLE_PROJECT": "other"}).items():
        monkeypatch.setenv(name, value)
    config = (await access_for(billingProject="payer", userProjectOverride=True)).plugin_config("shop", None)
    assert (config.values["billing_project"], config.values["user_project_override"]) == ("payer", True)
    assert config.environment["HTTPS_PROXY"] == "http://proxy" and "HOME" not in config.environment
    assert (
        json.loads(Path(config.environment["GOOGLE_APPLICATION_CREDENTIALS"]).read_text())["client_id"]
        == "none"
    )

    acting = {"impersonateServiceAccount": {"name": KEY["client_email"]}}
    config = (await access_for(source="ImpersonateServiceAccount", given=acting)).plugin_config("shop", None)
    assert own.items() <= config.environment.items() and "GOOGLE_PROJECT" not in config.environment
    assert (config.values["credentials"], config.values["impersonate_service_account"]) == (
        None,
        KEY["client_email"],
    )


async def test_keys_come_from_variables_and_files_too(tmp_path, monkeypatch):
    (path := tmp_path / "key.json").write_text(TEXT)
    monkeypatch.setenv("MY_KEY", TEXT)
    given = {"env": {"name": "MY_KEY"}, "fs": {"path": str(path)}}
    for source in ("Environment", "Filesystem"):
        assert json.loads((await access_for("", source, given=given)).login.key) == KEY


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ({"projectID": "My Shop"}, "spec.projectID is 'My Shop'"),
        ({"billingProject": "{{Credentials}}"}, "spec.billingProject is"),
        ({"source": "ImpersonateServiceAccount"}, "impersonateServiceAccount.name must be the email address"),
        ({"source": "Upbound"}, "upbound.federation.serviceAccount must be the email address"),
    ],
)
async def test_a_mistake_in_the_spec_names_its_field(arguments, problem):
    with pytest.raises(SailplaneError, match=problem):
        await access_for(**arguments)


async def test_under_the_emulator_no_credential_is_read():
    access = await access_for("not a key", flags=CloudSettings(emulator="http://a"))
    assert (access.login, access.project) == (EMULATED_LOGIN, "shop")


def test_the_emulators_token_is_not_redacted_from_its_projects_name():
    assert not [
        secret for secret in EMULATED_LOGIN.secrets if secret in f"projects/{EMULATED_PROJECT}/topics/a"
    ]


@pytest.fixture
def gcloud(tmp_path, monkeypatch):
    me = "[core]\naccount = me@example.com\n"
    files = {
        "active_config": "work\n",
        "configurations/config_work": f"{me}project = work\n[billing]\nquota_project = pay\n",
        "configurations/config_acting": f"{me}[auth]\nimpersonate_service_account = a@b.c\n",
        "configurations/config_out": "[core]\naccount = gone@example.com\n",
        "legacy_credentials/me@example.com/adc.json": json.dumps(USER),
        "application_default_credentials.json": json.dumps(USER | {"refresh_token": "another-persons"}),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    for name in [each for each in os.environ if each.startswith("CLOUDSDK_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CLOUDSDK_CONFIG", str(tmp_path))
    return lambda name, **more: access_for(flags=CloudSettings(profile=name), **{"source": "None"} | more)


async def test_a_profile_stands_in_for_the_controllers_identity(gcloud):
    access = await gcloud("default", projectID="")
    assert (json.loads(access.login.key)["refresh_token"], access.project) == ("refresh-me", "work")
    assert (access.billing_project, access.overrides_user_project) == ("pay", True)
    access = await gcloud("acting")
    assert (access.login.impersonated, access.project) == ("a@b.c", "shop")
    assert json.loads((await gcloud("default", source="Secret")).login.key) == KEY


async def test_a_profile_that_cannot_log_in_says_how_to(gcloud):
    with pytest.raises(SailplaneError, match="Run `gcloud auth login --configuration out`"):
        await gcloud("out")
    with pytest.raises(SailplaneError, match=r"no configuration wrok\. It has: acting, out, work"):
        await gcloud("wrok")


async def test_a_profile_has_the_project_and_the_identity_that_gcloud_would_use(
    gcloud, tmp_path, monkeypatch
):
    (tmp_path / "ci.json").write_text(json.dumps(KEY))
    monkeypatch.setenv("CLOUDSDK_CORE_PROJECT", "scratch")
    monkeypatch.setenv("CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE", str(tmp_path / "ci.json"))
    access = await gcloud("default", projectID="")
    assert (access.project, json.loads(access.login.key)) == ("scratch", KEY)
    monkeypatch.setenv("CLOUDSDK_AUTH_ACCESS_TOKEN", "ya29.a")
    with pytest.raises(SailplaneError, match="uses an access token"):
        await gcloud("default")


async def test_under_the_emulator_a_namespaces_missing_default_config_lends_it_nothing():
    settings = ProviderSettings(clouds={"gcp": CloudSettings(emulator="http://a")})
    implied = Config(
        Ref(GVK("gcp.m.upbound.io", "v1beta1", "ProviderConfig"), "team", "default"), {}, Snapshot(), settings
    )
    assert (await read_access(implied)).login == EMULATED_LOGIN
