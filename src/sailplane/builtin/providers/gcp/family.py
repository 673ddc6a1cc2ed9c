"""The GCP family: from a ProviderConfig and an object's project to a configured plugin."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from sailplane.api.objects import GVK, Obj, Ref
from sailplane.api.reads import Reader
from sailplane.builtin.providers.catalog.emulator_proxy import EmulatorProxy
from sailplane.builtin.providers.catalog.family import CatalogFamily, LoadSchemas, PluginRequest
from sailplane.builtin.providers.catalog.kinds import service_of
from sailplane.builtin.providers.catalog.rate_limits import Budgets
from sailplane.builtin.providers.gcp import labels
from sailplane.builtin.providers.gcp.auth import config_crd
from sailplane.builtin.providers.gcp.auth.access import Access, read_access
from sailplane.builtin.providers.gcp.auth.gcloud import read_profile
from sailplane.builtin.providers.gcp.auth.tokens import Tokens
from sailplane.builtin.providers.gcp.catalog import GROUPS, catalog
from sailplane.builtin.providers.gcp.cloud import GcpCloud, OfflineCloud
from sailplane.builtin.providers.gcp.confinement import Confinement
from sailplane.builtin.providers.gcp.conventions import ERRORS, IDS
from sailplane.builtin.providers.gcp.external import GcpExternal
from sailplane.builtin.providers.gcp.hints import with_hint
from sailplane.builtin.providers.gcp.plugin_projects import PluginProjects
from sailplane.builtin.providers.gcp.programs import GCP_PLUGIN
from sailplane.builtin.providers.gcp.rate_limits import operations_per_second
from sailplane.builtin.providers.gcp.rest import Rest
from sailplane.errors import SailplaneError
from sailplane.formats.redaction import Redactor
from sailplane.managed.parameters import all_parameters
from sailplane.managed.provider import ProviderSettings
from sailplane.managed.provider_configs.configs import Configs
from sailplane.terraform.catalog.fields import camel_case
from sailplane.terraform.catalog.rows import Kind
from sailplane.terraform.cloud import Cloud
from sailplane.terraform.plugin.values import Values


class GcpFamily(CatalogFamily):
    name, title = "gcp", "GCP"
    catalog = catalog
    activates_on_demand = True
    plugin = GCP_PLUGIN
    ids = IDS

    def __init__(self, settings: ProviderSettings, schemas: LoadSchemas) -> None:
        super().__init__(settings, schemas)
        flags = settings.cloud(self.name)
        self._emulator = EmulatorProxy(flags.emulator, self.title) if flags.emulator else None
        self._configs = Configs(GROUPS, settings, read_access, bool(flags.profile), bool(flags.emulator))
        self._projects = PluginProjects()
        self._budgets = Budgets()
        self._tokens: dict[Ref, Tokens] = {}

    def config_crds(self) -> list[Obj]:
        return config_crd.definitions()

    @asynccontextmanager
    async def connect(
        self, kind: Kind, obj: Obj, reader: Reader, *, to_list: bool
    ) -> AsyncIterator[PluginRequest]:
        ref, access = await self._configs.read(obj, reader)
        row, service = kind.row, service_of(kind)
        block = (await self.schemas()).resource(row.terraform_type).block
        project = str(all_parameters(obj).get("project") or access.project).removeprefix("projects/")
        budget = self._budgets.of(
            ref,
            project,
            service,
            emulated=bool(self._emulator),
            service_limit=operations_per_second(service),
            requested=access.rate,
            scope=project,
        )
        quota_project = (access.billing_project or project) if access.overrides_user_project else ""
        rest = Rest(
            self._tokens_of(access), budget, quota_project, self._emulator.url if self._emulator else ""
        )
        confinement = Confinement.of(row.terraform_type, obj, self.settings.trusted_namespaces)
        # The project may become the plugin's default, which it expands like any other value.
        if confinement.tenant and "{" in project:
            raise SailplaneError(f"spec.forProvider.project is {project!r}, which is not a project's ID")
        cloud = GcpCloud(kind, block, access, project, rest, confinement)
        default = self._projects.default_for(access, project, row, block)
        yield PluginRequest(
            ref,
            access.plugin_config(default, await self._emulator_variables()),
            lambda plugin: GcpExternal(plugin.within(budget, ERRORS), row, cloud),
            purpose=default,
            on_failure=lambda error: SailplaneError(with_hint(Redactor(cloud.secrets)(str(error)), access)),
        )

    def _tokens_of(self, access: Access) -> Tokens:
        tokens = self._tokens.get(access.config)
        if tokens is None or tokens.login != access.login:
            tokens = self._tokens[access.config] = Tokens(access.login)
        return tokens

    async def _emulator_variables(self) -> dict[str, str] | None:
        if not self._emulator:
            return None
        # Google's library calls the metadata server without a proxy.
        return await self._emulator.environment() | {"GCE_METADATA_HOST": urlsplit(self._emulator.url).netloc}

    def forget(self, provider_config: Ref) -> None:
        self._configs.forget(provider_config)
        self._projects.forget(provider_config)
        self._budgets.forget(provider_config)
        self._tokens.pop(provider_config, None)

    def imported(self, values: Values) -> tuple[str, Obj]:
        found, attribute = labels.users_labels(values), labels.label_attribute(values)
        return "", {camel_case(attribute): found} if found else {}

    def required_on_import(self, kind: Kind, at_provider: Obj) -> Obj:
        field, project = kind.row.fields.get("project"), at_provider.get("project")
        return {"project": project} if project and field and field.settable else {}

    def from_state(self, kind: Kind, values: Values, location: str) -> tuple[Obj, Cloud]:
        return {}, OfflineCloud()

    async def check_login(self) -> str:
        name = self.settings.cloud(self.name).profile or "default"
        profile = read_profile(name)
        try:
            await Tokens(profile.login).get()
        except SailplaneError as error:
            ref = Ref(GVK(GROUPS.cluster, GROUPS.version, "ProviderConfig"), "", "default")
            raise SailplaneError(
                with_hint(str(error), Access(ref, profile.login, "", profile=name))
            ) from None
        place = f"the GCP project {profile.project}" if profile.project else "GCP, with no default project,"
        return (
            f"The gcloud configuration {name} leads to {place} as {profile.account}. "
            "Resources there are real, and cost money."
        )
