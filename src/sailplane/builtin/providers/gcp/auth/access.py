"""How to reach GCP for one ProviderConfig: its login, project and limits, as the plugin's configuration."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from sailplane.api.objects import Obj, Ref, dig
from sailplane.builtin.providers.catalog.default_tags import default_tags
from sailplane.builtin.providers.catalog.emulator_proxy import network_variables
from sailplane.builtin.providers.gcp.auth import plain_endpoints
from sailplane.builtin.providers.gcp.auth.credentials import Login, NeedsTrust, key_login, token_login
from sailplane.builtin.providers.gcp.auth.gcloud import read_profile
from sailplane.errors import SailplaneError
from sailplane.managed.provider_configs.configs import Config
from sailplane.managed.provider_configs.limits import read_only_reason, requested_rate
from sailplane.terraform.plugin.pool import PluginConfig
from sailplane.terraform.plugin.values import Values

EMULATED_PROJECT = "emulated"
# A token is redacted from errors, so it must not be a word that they have, such as the project's name.
EMULATED_LOGIN = Login(access_token="token-for-the-emulator")

# Whatever its login, the plugin looks for default credentials, and asks the metadata server if it finds none. This
# file ends that search with credentials that open nothing.
_NO_DEFAULT_LOGIN = {"GOOGLE_APPLICATION_CREDENTIALS": str(Path(__file__).with_name("no_login.json"))}
# What Google's library needs to find the controller's identity, which may be federated from another cloud.
_AMBIENT_VARIABLES = re.compile(
    r"HOME|PATH|GOOGLE_(APPLICATION_CREDENTIALS|EXTERNAL_ACCOUNT_\w+)|GCE_METADATA_HOST|AWS_\w+"
)
_UPBOUND_TOKEN = Path("/var/run/secrets/upbound.io/provider/token")
_PROJECT = re.compile(r"([a-z0-9.-]+:)?[a-z0-9][a-z0-9-]*")
_EMAIL = re.compile(r"[\w.+-]+@[\w.-]+|\d+", re.ASCII)
# The emulator finishes at once, so the plugin need not wait seconds to poll or to fill a batch.
_EMULATED: Values = {"poll_interval": "250ms", "batching": [{"enable_batching": True, "send_after": "100ms"}]}


@dataclass(frozen=True, slots=True)
class Access:
    config: Ref
    login: Login
    project: str
    billing_project: str = ""
    overrides_user_project: bool = False
    profile: str = ""
    """The gcloud configuration that the login comes from, if any."""
    read_only: str = ""
    default_labels: Mapping[str, str] = field(default_factory=dict)
    rate: float | None = None

    @property
    def caller(self) -> object:
        """A value that is equal for the ProviderConfigs that may share a plugin."""
        return self.login, self.billing_project, self.overrides_user_project

    def plugin_config(self, project: str, emulated: Mapping[str, str] | None) -> PluginConfig:
        """`project` is the plugin's default project, or "". `emulated` has the emulator's variables, if one is used."""
        values: Values = {
            "project": project or None,
            "credentials": self.login.key or None,
            "access_token": self.login.access_token or None,
            "impersonate_service_account": self.login.impersonated or None,
            "billing_project": self.billing_project or None,
            "user_project_override": self.overrides_user_project,
            "add_terraform_attribution_label": False,
        }
        if emulated is not None:
            endpoints = plain_endpoints.settings() if plain_endpoints.IS_NEEDED else {}
            return PluginConfig(values | _EMULATED | endpoints, {**emulated, **_NO_DEFAULT_LOGIN})
        own = {name: value for name, value in os.environ.items() if _AMBIENT_VARIABLES.fullmatch(name)}
        return PluginConfig(
            values, network_variables() | (own if self.login.is_ambient else _NO_DEFAULT_LOGIN)
        )


async def read_access(config: Config) -> Access:
    spec, cloud = config.spec, config.settings.cloud("gcp")
    for name in ("projectID", "billingProject"):
        if spec.get(name) and not _PROJECT.fullmatch(spec[name]):
            raise SailplaneError(
                f"spec.{name} is {spec[name]!r}, but a project's ID has only lower-case letters, digits and hyphens. "
                "`gcloud projects list` shows it"
            )
    access = Access(
        config.ref,
        Login(),
        spec.get("projectID") or "",
        spec.get("billingProject") or "",
        bool(spec.get("userProjectOverride")),
        read_only=read_only_reason(config.ref, config.annotations, config.settings),
        default_labels=default_tags(config.annotations),
        rate=requested_rate(config.annotations),
    )
    given = spec.get("credentials") or {"source": "None"}
    is_implied = cloud.emulator and not spec
    if given["source"] not in ("Secret", "AccessToken") and not is_implied:
        config.require_trust(f"spec.credentials.source {given['source']}")
    if cloud.emulator:
        return replace(access, login=EMULATED_LOGIN, project=access.project or EMULATED_PROJECT)
    login = await _read_login(config, given)
    return (
        _with_profile(access, cloud.profile, login)
        if cloud.profile and login.is_ambient
        else replace(access, login=login)
    )


def _with_profile(access: Access, name: str, login: Login) -> Access:
    profile = read_profile(name)
    access = replace(
        access,
        login=replace(profile.login, impersonated=login.impersonated or profile.login.impersonated),
        project=access.project or profile.project,
        profile=name,
    )
    if profile.quota_project and not access.billing_project:
        return replace(access, billing_project=profile.quota_project, overrides_user_project=True)
    return access


async def _read_login(config: Config, given: Obj) -> Login:
    match source := given["source"]:
        case "None" | "InjectedIdentity":
            return Login()
        case "ImpersonateServiceAccount":
            return Login(impersonated=_email(given, "impersonateServiceAccount", "name"))
        case "Upbound":
            return _upbound_login(given)
    tenant = ""
    if source in ("Secret", "AccessToken"):
        # The schema requires a namespace, which upstream ignores in a namespaced ProviderConfig.
        selector = given.get("secretRef")
        own = (
            selector | {"namespace": config.ref.namespace} if selector and config.ref.namespace else selector
        )
        text = await config.secret(own, "spec.credentials.secretRef")
        place = f"the key {dig(own, 'key')!r} of the Secret {dig(own, 'namespace')}/{dig(own, 'name')}"
        tenant = _tenant(config, dig(own, "namespace"))
    else:
        text, place = await config.credentials(given), f"the credentials from the source {source}"
    try:
        return token_login(text) if source == "AccessToken" else key_login(text, is_trusted=not tenant)
    except NeedsTrust as error:
        raise SailplaneError(
            f"cannot use {place}: {error}. Use a service account's key, or a cluster-scoped ProviderConfig whose "
            f"Secret is in {config.settings.namespace}, or have the controller started with "
            f"--trusted-namespace {tenant}"
        ) from None
    except SailplaneError as error:
        raise SailplaneError(f"cannot use {place}: {error}") from None


def _tenant(config: Config, namespace: str) -> str:
    """The Secret's `namespace`, unless it is trusted. Who can edit the Secret counts, and not only who named it."""
    is_controllers = not config.ref.namespace and namespace == config.settings.namespace
    return "" if is_controllers or namespace in config.settings.trusted_namespaces else namespace


def _email(given: Obj, *path: str) -> str:
    if not _EMAIL.fullmatch(email := dig(given, *path) or ""):
        raise SailplaneError(
            f"spec.credentials.{'.'.join(path)} must be the email address of a service account"
        )
    return email


def _upbound_login(given: Obj) -> Login:
    account = _email(given, "upbound", "federation", "serviceAccount")
    if not _UPBOUND_TOKEN.exists():
        raise SailplaneError(
            f"spec.credentials.source Upbound needs the token in {_UPBOUND_TOKEN}, which only Upbound's own service "
            "provides. Use InjectedIdentity, or an external_account in a Secret"
        )
    key = {
        "type": "external_account",
        "audience": f"//iam.googleapis.com/{given['upbound']['federation']['providerID']}",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": "https://sts.googleapis.com/v1/token",
        "credential_source": {"file": str(_UPBOUND_TOKEN)},
    }
    return Login(json.dumps(key), impersonated=account)
