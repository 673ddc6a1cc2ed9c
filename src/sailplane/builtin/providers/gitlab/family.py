"""The GitLab family: its plugin, and how a ProviderConfig configures that plugin."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sailplane.api.objects import Obj, Ref
from sailplane.api.reads import Reader
from sailplane.builtin.providers.catalog.family import CatalogFamily, LoadSchemas, PluginRequest
from sailplane.builtin.providers.catalog.kinds import Catalog
from sailplane.builtin.providers.gitlab.catalog import GROUPS, kinds
from sailplane.builtin.providers.gitlab.cloud import TRANSLATED_FIELDS, Gitlab
from sailplane.builtin.providers.gitlab.newer_values import GitlabPlugin
from sailplane.builtin.providers.json_http import Service
from sailplane.errors import SailplaneError
from sailplane.managed import crd_parts as parts
from sailplane.managed.provider import ProviderSettings
from sailplane.managed.provider_configs.configs import CREDENTIALS, Config, Configs
from sailplane.managed.static_provider import anonymous_account
from sailplane.programs.pins import PluginRelease
from sailplane.terraform.catalog.rows import Kind
from sailplane.terraform.cloud import Cloud
from sailplane.terraform.external import TerraformExternal
from sailplane.terraform.plugin.pool import PluginConfig
from sailplane.terraform.plugin.values import Values

GITLAB_PLUGIN = PluginRelease(
    "terraform-provider-gitlab",
    "16.4.1",
    conda_build="h520bb56_1",
    conda_sha256="e9c6209d9eb654c6e7bfb971089eef7ebf2d19ea254ef310d44b3f75dcfbbdc6",
    releases="https://github.com/gitlabhq/{name}/releases/download/v{version}",
    program="{name}*",
)
_OWNERS = ("Project", "Group")
_CREDENTIALS = parts.record(CREDENTIALS["properties"] | {"method": parts.STRING}, "source")
_CONFIG = {"baseURL": parts.STRING, "insecureSkipVerify": parts.BOOLEAN, "credentials": _CREDENTIALS}


class GitlabFamily(CatalogFamily):
    name, title = "gitlab", "GitLab"
    catalog = Catalog(GROUPS, [*kinds(namespaced=False), *kinds(namespaced=True)])
    plugin = GITLAB_PLUGIN
    poll_interval = 60.0
    translated_fields = TRANSLATED_FIELDS

    def __init__(self, settings: ProviderSettings, schemas: LoadSchemas) -> None:
        super().__init__(settings, schemas)
        self._configs = Configs(GROUPS, settings, _read_config)

    def config_crds(self) -> list[Obj]:
        return GROUPS.definitions(parts.record(_CONFIG, "credentials"), self.name)

    @asynccontextmanager
    async def connect(
        self, kind: Kind, obj: Obj, reader: Reader, *, to_list: bool
    ) -> AsyncIterator[PluginRequest]:
        ref, (api, token) = await self._configs.read(obj, reader)
        values = {
            "base_url": f"{api.base}/",
            "token": token,
            "insecure": not api.verifies,
            "early_auth_check": False,
        }
        cloud = Gitlab(kind, api, anonymous_account(self.settings), (token,))
        yield PluginRequest(
            ref,
            PluginConfig(values),
            lambda plugin: TerraformExternal(GitlabPlugin(plugin, api), kind.row, cloud),
        )

    def forget(self, provider_config: Ref) -> None:
        self._configs.forget(provider_config)

    def imported(self, values: Values) -> tuple[str, Obj]:
        return values.get("name") or "", {}

    def required_on_import(self, kind: Kind, at_provider: Obj) -> Obj:
        """A project's or group's name and path. Other kinds need their parent's ID, and fields such as a key."""
        if kind.kind in _OWNERS:
            return _name_and_path(at_provider)
        if (owner := kind.links[0].path) not in at_provider:
            raise SailplaneError(
                f"{owner} must be a number. Name the project or group by its ID, not its path"
            )
        fields = (name for name, each in kind.row.fields.items() if each.settable and not each.sensitive)
        return {name: at_provider[name] for name in fields if at_provider.get(name) not in (None, "")}

    def name_in_state(self, kind: Kind, values: Values) -> str:
        """A DeployToken has no field for its name, so its object's name is the token's."""
        return str(values.get("name") or "") if kind.kind == "DeployToken" else ""

    def from_state(self, kind: Kind, values: Values, location: str) -> tuple[Obj, Cloud]:
        return _name_and_path(values) if kind.kind in _OWNERS else {}, Cloud()

    def kind_in_state(self, terraform_type: str, values: Values, namespaced: bool) -> Kind | None:
        """Also tells a group's deploy token from a project's, since the two share one Terraform type."""
        if terraform_type == "gitlab_deploy_token" and values.get("group"):
            return self.catalog.find(GROUPS.of(namespaced, "groups"), "DeployToken")
        return super().kind_in_state(terraform_type, values, namespaced)


def _name_and_path(values: Obj) -> Obj:
    return {key: values[key] for key in ("name", "path") if values.get(key)}


async def _read_config(config: Config) -> tuple[Service, str]:
    spec = config.spec
    if spec["credentials"].get("method") not in (None, "", "PersonalAccessToken", "OAuthToken"):
        raise SailplaneError("spec.credentials.method must be PersonalAccessToken or OAuthToken")
    token = (await config.credentials(spec["credentials"])).strip()
    if not (token and token.isascii() and token.isprintable()):
        raise SailplaneError("spec.credentials must lead to one access token")
    base = (spec.get("baseURL") or "https://gitlab.com").rstrip("/").removesuffix("/api/v4") + "/api/v4"
    return Service(
        "GitLab", base, {"Authorization": f"Bearer {token}"}, not spec.get("insecureSkipVerify")
    ), token
