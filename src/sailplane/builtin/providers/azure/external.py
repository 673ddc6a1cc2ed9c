"""The `External` of both Azure families, and the part of their `Cloud`s that they share."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from sailplane.api.objects import Obj, uid_of
from sailplane.api.policies import Policies
from sailplane.builtin.providers.azure.api import Api
from sailplane.builtin.providers.azure.confinement import require_azure_hosts
from sailplane.builtin.providers.azure.conventions import ERRORS
from sailplane.builtin.providers.azure.hints import with_hint
from sailplane.builtin.providers.catalog.family import PluginRequest
from sailplane.errors import SailplaneError
from sailplane.formats.redaction import Redactor
from sailplane.managed.annotations import EXTERNAL_NAME, external_name_of
from sailplane.managed.contract import Desired, ExternalState, Observation, Search
from sailplane.managed.lifecycle.create_state import Creation
from sailplane.managed.lifecycle.create_state import State as CreateState
from sailplane.terraform.catalog.fields import camel_case
from sailplane.terraform.catalog.managed_kind import former_values, unsupported_problems
from sailplane.terraform.catalog.rows import Kind
from sailplane.terraform.cloud import Cloud
from sailplane.terraform.diagnostics import bounded, explain
from sailplane.terraform.external import TerraformExternal
from sailplane.terraform.finding.lookup import Lookup
from sailplane.terraform.plugin.client import Plugin
from sailplane.terraform.plugin.pool import PluginConfig
from sailplane.terraform.plugin.values import Diagnostic, State, Values
from sailplane.terraform.state.record import StateRecord

# The plugins would fill these with a random GUID, and so make a second resource after a crash.
GENERATED_NAMES = {
    "azuread_application_certificate": "key_id",
    "azuread_service_principal_certificate": "key_id",
    "azurerm_api_management_subscription": "subscription_id",
    "azurerm_cosmosdb_sql_role_assignment": "name",
    "azurerm_cosmosdb_sql_role_definition": "role_definition_id",
    "azurerm_log_analytics_query_pack_query": "name",
    "azurerm_role_assignment": "name",
    "azurerm_role_definition": "role_definition_id",
}
# Of those, these take the external name if the object has one, as upstream's do.
_NAMED_IF_ASKED = frozenset({"azurerm_api_management_subscription"})


class MicrosoftCloud(Cloud):
    errors = ERRORS
    translated_fields: frozenset[str] = frozenset()
    """The fields that the plugin lacks by name, and that `complete_config` turns into other attributes."""
    names_its_occupant = False
    """Whether `occupant_name` finds whatever a create from this spec would have made."""

    def __init__(self, kind: Kind, api: Api, config: PluginConfig) -> None:
        self.kind = kind
        self.api = api
        self.access = api.access
        self.type = kind.row.terraform_type
        self._config = config
        self._generated_name = ""
        # The path of the token server's URL is a secret, and the plugin quotes that URL if it cannot connect.
        self.secrets = [url.rpartition("/")[2]] if (url := config.values.get("msi_endpoint")) else []

    def request(self) -> PluginRequest:
        return PluginRequest(
            self.access.config,
            self._config,
            lambda plugin: MicrosoftExternal(plugin.within(self.api.budget, self.errors), self),
            on_failure=self._explained,
        )

    def marks(self, desired: Desired) -> Obj:
        """The parameters that only a create gets, by which its resource can be told from others."""
        return {}

    async def confirm_absence(self, resource_id: str, values: Values) -> None:
        """Raise if the plugin's word that the resource is gone cannot be believed."""

    async def confirms_presence(self, state: Values) -> bool:
        """False if the plugin has taken another resource for the one that it was asked for."""
        return True

    async def check_update(self, state: Values) -> None:
        """Raise if the plugin's update would erase something that the resource holds."""

    async def check_deletion(self, state: Values) -> None:
        """Raise if the resource must not be deleted yet."""

    def unsupported(self, desired: Desired) -> Sequence[str]:
        if Policies.of(desired.obj).only_observes:
            return ()
        return unsupported_problems(desired.obj, self.kind, self.translated_fields)

    async def complete_config(self, desired: Desired, config: Values) -> Values:
        config = former_values(desired.obj, self.kind) | config
        if (attribute := GENERATED_NAMES.get(self.type)) and not config.get(attribute):
            config[attribute] = self._generated_name = self._name_for(desired)
        return config

    def _name_for(self, desired: Desired) -> str:
        # The `Desired` of a create has no external name unless every object of the kind has one, so the object is read.
        name = desired.external_name or external_name_of(desired.obj)
        if name and self.type in _NAMED_IF_ASKED:
            return name.rpartition("/")[2]
        return str(uuid.uuid5(uuid.NAMESPACE_URL, f"sailplane:{uid_of(desired.obj)}"))

    def normalize(self, config: Values, state: Values) -> Values:
        if (attribute := GENERATED_NAMES.get(self.type)) and config.get(attribute) == self._generated_name:
            # A resource that was adopted, or whose object was restored, has another name.
            return config | {attribute: state.get(attribute)}
        return config

    def with_hint(self, error: str) -> str:
        if argument := self.kind.row.naming.argument:
            # A manifest has no such field: the attribute takes the external name.
            field = f"spec.forProvider.{camel_case(argument)}: "
            if field in error:
                error = error.replace(field, "the resource's name is not valid: ")
                return f"{error.rstrip('. ')}. Set the annotation {EXTERNAL_NAME} to a valid name, or rename the object"
        return with_hint(error, self.access)

    @contextmanager
    def hinting(self) -> Iterator[None]:
        """Gives the errors of the controller's own calls the same cures as the plugin's."""
        try:
            yield
        except SailplaneError as error:
            raise self._explained(error) from None

    def _explained(self, error: SailplaneError) -> SailplaneError:
        text = explain([Diagnostic(str(error))], {}, Redactor(self.secrets), self.errors)
        return SailplaneError(bounded(self.with_hint(text)))


class _MicrosoftLookup(Lookup):
    async def is_asked_for(self, name: str, values: Values) -> bool:
        return await super().is_asked_for(self.cloud.qualify(name, values), values)

    async def external_name(self, values: Values, current: str) -> str:
        """A name that upstream's newer plugin gave stays, although the pinned one has another ID for the resource."""
        name = await super().external_name(values, current)
        return current if self.cloud.qualify(current, values) == name else name

    async def read(self, state: State) -> State | None:
        # An ID comes from an annotation, which whoever wrote the manifest can set. Importers call no data plane.
        assert isinstance(self.cloud, MicrosoftCloud)
        require_azure_hosts(self.cloud.type, state.values, self.cloud.access.environment)
        found = await super().read(state)
        with self.cloud.hinting():
            return found if found and await self.cloud.confirms_presence(found.values) else None


class MicrosoftExternal(TerraformExternal):
    _cloud: MicrosoftCloud

    def __init__(self, plugin: Plugin, cloud: MicrosoftCloud) -> None:
        super().__init__(plugin, cloud.kind.row, cloud, _MicrosoftLookup)

    async def observe(self, desired: Desired) -> Observation | None:
        found = await super().observe(desired)
        name = desired.external_name
        if found is None and name and name not in self._destroyed and self._does_absence_matter(desired):
            values = await self._config(desired) | self._lookup.status_of(desired)
            recorded = StateRecord.load(desired.saved_state, name).id
            resource_id = recorded or await self._lookup.import_id(values, name) or name
            with self._cloud.hinting():
                await self._cloud.confirm_absence(resource_id, values)
        return found

    async def search(self, desired: Desired) -> Search:
        if not self._cloud.names_its_occupant:
            return await super().search(desired)
        found = await self.occupant(desired)
        return Search(found.external_name) if found else Search(is_conclusive=True)

    async def check(self, desired: Desired) -> None:
        # The marks stay out of reads, where a plugin might echo them for a stranger's resource.
        await super().check(replace(desired, parameters=desired.parameters | self._cloud.marks(desired)))

    async def update(self, desired: Desired) -> ExternalState:
        assert self._found is not None, "update follows observe"
        with self._cloud.hinting():
            await self._cloud.check_update(self._found.values)
        return await super().update(desired)

    async def delete(self, desired: Desired) -> None:
        assert self._found is not None, "delete follows observe"
        with self._cloud.hinting():
            await self._cloud.check_deletion(self._found.values)
        await super().delete(desired)

    def _does_absence_matter(self, desired: Desired) -> bool:
        """False for a new object: its create will meet whatever has hidden a resource, and report that."""
        may_exist = Creation.of(desired.obj).state not in (CreateState.NEVER, CreateState.FAILED)
        was_seen = desired.saved_state.public or self._lookup.status_of(desired)
        return may_exist or bool(was_seen) or not Policies.of(desired.obj).create
