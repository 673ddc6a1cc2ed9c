"""The `External` for a kind known only from a plugin's schema, so that nothing is known of its IDs or its importer.

The whole state is stored, as Terraform would store it, since an import may be impossible or lose values. An import is
used only to adopt a resource that the object has no record of.
"""

from dataclasses import replace

from sailplane.api.objects import name_of
from sailplane.errors import SailplaneError
from sailplane.managed.annotations import ADOPT, EXTERNAL_NAME
from sailplane.managed.contract import Desired, Search
from sailplane.terraform.catalog.rows import Row
from sailplane.terraform.cloud import Cloud
from sailplane.terraform.diff.proposal import plan_config, settable_values
from sailplane.terraform.external import TerraformExternal
from sailplane.terraform.finding.identity import identity_of, required_strings
from sailplane.terraform.finding.lookup import Lookup
from sailplane.terraform.plugin.client import Plugin
from sailplane.terraform.plugin.values import PluginError, State, Values
from sailplane.terraform.state.record import StateRecord

# Every `random_password` has this ID, and its importer would take the ID for the password itself.
_NO_ID = "none"
_NAMING_ATTRIBUTES = ("name", "path")


class _FullStateLookup(Lookup):
    async def find(self, desired: Desired, config: Values) -> State | None:
        name = desired.external_name
        record = StateRecord.load(desired.saved_state, name)
        if record.name:
            return await self._refreshed(record, name)
        if name == _NO_ID:
            return None
        try:
            return await self.by_import_id(name, config)
        except PluginError:
            if "id" not in self.schema.block.attributes:
                raise
        # The type has no importer, or its importer fails on a resource that is absent. So read it by its ID.
        return await self._read_named(State(self.schema.block.storable(config) | {"id": name}), name)

    async def external_name(self, values: Values, current: str) -> str:
        return current if current and not values.get("id") else await super().external_name(values, current)

    async def _refreshed(self, record: StateRecord, name: str) -> State | None:
        stored = await self._upgraded(record)
        found = await self.read(State(stored, record.private))
        if found and stored.get("id") and not await self.is_asked_for(str(stored["id"]), found.values):
            # The plugin's IDs may have several spellings, so this answer does not tell whether our resource is gone.
            raise SailplaneError(
                f"the plugin was asked for {name}, and answered with {found.values.get('id')}. If that is the same "
                f"resource, set the annotation {EXTERNAL_NAME} to its ID. If {name} has gone, remove the annotation"
            )
        return found


class SchemaOnlyExternal(TerraformExternal):
    _protects_in_state = True

    def __init__(self, plugin: Plugin, row: Row, cloud: Cloud, immutable: dict[str, frozenset[str]]) -> None:
        """`immutable` is a cache, shared between reconciles, of the result of `_immutable` for each Terraform type."""
        super().__init__(plugin, row, cloud, _FullStateLookup)
        self._immutable_by_type = immutable

    async def check(self, desired: Desired) -> None:
        """Also refuse a name that is taken: many creates would overwrite that resource, and `search` would adopt it."""
        await super().check(desired)
        if name := await self._existing_name(desired):
            raise SailplaneError(
                f"{name} exists already. To manage it, set the annotation {EXTERNAL_NAME} to that name, "
                f'and the annotation {ADOPT}: "true"'
            )

    async def search(self, desired: Desired) -> Search:
        if self._cloud.is_local:
            return Search(is_conclusive=True)
        return Search(await self._existing_name(desired), doubt="the plugin cannot search for it")

    async def _identity(self, desired: Desired, name: str, import_id: str, values: Values) -> str:
        if self._cloud.is_local:
            return ""
        immutable = await self._immutable(values)
        if not (values.get("id") or immutable) and name == name_of(desired.obj):
            # Only the object's name would identify the resource, and objects in two namespaces may share a name.
            return ""
        return identity_of(self._row, self._block, values, name, immutable, self._cloud.ids)

    async def _immutable(self, values: Values) -> frozenset[str]:
        """The required attributes that force a replacement, found by planning a change to all of them."""
        required = frozenset(required_strings(self._block))
        if required and self._type not in self._immutable_by_type and all(map(values.get, required)):
            prior = State(values | dict.fromkeys(required))
            try:
                plan = await plan_config(
                    self._plugin, self._type, prior, settable_values(values, self._block)
                )
            except SailplaneError:
                # Raising here, just after a create, would lose the ID of the new resource.
                return required
            forcing = {path[0] for path in plan.requires_replace if path}
            self._immutable_by_type[self._type] = required & forcing
        return self._immutable_by_type.get(self._type, required)

    async def _existing_name(self, desired: Desired) -> str:
        """The spec's `name` or `path`, if a resource has that ID. "" does not prove absence, as IDs vary in form."""
        with self._translating_errors(desired):
            config = await self._config(replace(desired, compare=False))
            for attribute in () if self._cloud.is_local else _NAMING_ATTRIBUTES:
                if isinstance(name := config.get(attribute), str) and name:
                    found = await self._imported(name)
                    if found and found.values.get("id") == found.values.get(attribute) == name:
                        return name if self._has_required_values(found.values) else ""
        return ""

    async def _imported(self, name: str) -> State | None:
        # A permission error must not stop the create, because some clouds also give one for an ID that does not exist.
        with self._lookup.ignoring_rejected_id(self._cloud.errors.is_outage):
            return await self._lookup.by_import_id(name, {})
        return None

    def _has_required_values(self, values: Values) -> bool:
        """Whether the required attributes are set. Some plugins read an absent resource as one with empty fields."""
        required = [
            name for name, each in self._block.attributes.items() if each.required and not each.sensitive
        ]
        return all(values.get(name) not in (None, "") for name in required)
