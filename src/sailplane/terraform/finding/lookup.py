"""Finds an object's external resource, from its state record, its status, or only its external name.

A plugin's Read refreshes what it can, and keeps the rest of the state that it was given. So the *seed*, the values
that a read starts from, supplies the attributes that cannot be read back, such as a password.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from sailplane.api.objects import dig
from sailplane.api.policies import Policies
from sailplane.errors import SailplaneError
from sailplane.managed.annotations import EXTERNAL_NAME
from sailplane.managed.contract import Desired, SavedState
from sailplane.terraform.catalog import external_names as templates
from sailplane.terraform.catalog.external_names import fill, name_in, needs_name, with_name
from sailplane.terraform.catalog.fields import to_terraform
from sailplane.terraform.catalog.rows import Row
from sailplane.terraform.cloud import Cloud
from sailplane.terraform.finding.matching import is_same_name, matches_id
from sailplane.terraform.ids import last_parts
from sailplane.terraform.plugin.client import Plugin
from sailplane.terraform.plugin.schema import TypeSchema
from sailplane.terraform.plugin.values import PluginError, State, Values
from sailplane.terraform.state.deletion_options import is_deletion_option
from sailplane.terraform.state.record import StateRecord
from sailplane.terraform.state.withheld import has_mask, restore

_NO_RECORD = StateRecord()


@dataclass(frozen=True, slots=True)
class Lookup:
    plugin: Plugin
    row: Row
    schema: TypeSchema
    cloud: Cloud

    async def find(self, desired: Desired, config: Values) -> State | None:
        """The resource with the object's external name. None means that it is absent; a failure raises."""
        name = desired.external_name
        record = StateRecord.load(desired.saved_state, name)
        status = self.status_of(desired)
        naming = self.row.naming
        if self._status_matches(record, status):
            # If the Secret with the withheld credentials is lost, the manifest's stand in, as after an import.
            shown = dig(desired.obj, "status", "atProvider")
            masked = {each.terraform for key, each in self.row.fields.items() if has_mask(shown.get(key))}
            assumed = {
                key: value for key, value in self.schema.block.storable(config).items() if key in masked
            }
            values = with_name(assumed | status | record.values, naming, name, self.cloud.ids)
            return await self._read_named(State(values, record.private), name)

        if record.name and not record.import_id and record.schema_version != self.schema.version:
            # The type cannot be imported, so its stored state is upgraded. The upgrade may also change its ID.
            stored = State(await self._upgraded(record), record.private)
            return await self._read_named(stored, await self.external_name(stored.values, name) or name)

        # The status is lost, is another resource's, or was written by Crossplane's own provider.
        is_ours = bool(status) and await self.external_name(status, name) == name and not record.name
        from_status = status if is_ours and not naming.argument else {}
        seed = self.schema.block.storable(config) | from_status | record.values
        if record.name or is_ours:
            found = await self._find_by_import_id(name, seed, record)
            return found and await self._with_known_id(found, record.id or str(status.get("id") or ""))
        return await self._find_new(name, seed, only_observes=Policies.of(desired.obj).only_observes)

    async def _with_known_id(self, found: State, known: str) -> State:
        """`found`, with its ID in the case that the object knows. An import spells it as the template does."""
        imported = str(found.values.get("id") or "")
        if not self.cloud.ids.ignores_case or known == imported or known.lower() != imported.lower():
            return found
        # Another version of the plugin may have written a spelling that this one refuses.
        with self.ignoring_rejected_id():
            return await self.read(replace(found, values=found.values | {"id": known})) or found
        return found

    async def _find_new(self, name: str, seed: Values, *, only_observes: bool) -> State | None:
        """Find a resource that the object has not seen yet. A user may have given its name, its ID or its global ID."""
        refusal = None
        try:
            if found := await self._find_by_import_id(name, seed, _NO_RECORD):
                return await self._with_bare_id(name, found, seed)
        except PluginError as error:
            refusal = error
        naming = self.row.naming
        # Other ID forms are not tried for a user-chosen name, unless the object only observes and so cannot create.
        is_id = not naming.argument and needs_name(naming.import_id)
        if (only_observes or is_id) and (found := await self._find_by_other_id(name, seed)):
            return found
        if only_observes:
            if found := await self._find_to_observe(name, seed):
                return found
            await self._require_enough_to_search(name, seed)
        if refusal:
            raise refusal
        return None

    async def _find_by_other_id(self, name: str, seed: Values) -> State | None:
        for import_id in templates.other_import_ids(self.row.naming, name, self.cloud.ids):
            found = await self._try_import(import_id, seed)
            if found and await self.is_asked_for(name, found.values):
                return found
        return None

    async def _find_to_observe(self, name: str, seed: Values) -> State | None:
        """Find a resource that cannot be imported as usual: one built into the cloud, or one read by `read_by`."""
        naming, found = self.row.naming, None
        if naming.read_by:
            found = await self.read(State(seed | {"id": name, naming.read_by: name}))
        elif provided_id := await fill(naming.provided_id, name, seed, self.cloud):
            found = await self._try_import(provided_id, seed)
        return found if found and await self.is_asked_for(name, found.values) else None

    async def _require_enough_to_search(self, name: str, seed: Values) -> None:
        """Raise if the spec lacks a part of the import ID, since finding nothing then does not prove absence."""
        template = self.row.naming.import_id
        if templates.has_form(template, name) or await self.import_id(seed, name):
            return
        absent = templates.missing_attributes(template, seed)
        if keys := [
            key for key, each in self.row.fields.items() if each.terraform in absent and each.settable
        ]:
            paths = " and ".join(f"spec.forProvider.{key}" for key in keys)
            raise SailplaneError(f"{name} was not found by its external name alone. Set {paths}")

    async def _with_bare_id(self, name: str, found: State, seed: Values) -> State:
        """If `found` has its global ID as its `id`, import it again by the short ID that a create would give it.

        Some importers keep a global ID as the `id`, and the plugin then builds DNS names and the like from that.
        """
        if self.row.naming.argument or not (name == self._global_id(found.values) == found.values.get("id")):
            return found
        bare = None
        with self.ignoring_rejected_id(self.cloud.errors.is_outage):
            bare = await self._import(self.cloud.qualify(last_parts(name), seed), seed)
        return bare if bare and self._global_id(bare.values) == name else found

    async def _try_import(self, import_id: str, seed: Values) -> State | None:
        with self.ignoring_rejected_id():
            return await self._import(self.cloud.qualify(import_id, seed), seed)
        return None

    @contextmanager
    def ignoring_rejected_id(self, is_fatal: Callable[[str], bool] | None = None) -> Iterator[None]:
        """Suppress the plugin's rejection of an ID. By default, outages and permission errors are still raised."""
        try:
            yield
        except PluginError as error:
            if (is_fatal or self.cloud.errors.is_inconclusive)(str(error)):
                raise

    async def _find_by_import_id(self, name: str, seed: Values, record: StateRecord) -> State | None:
        naming = self.row.naming
        import_id = record.import_id or await self.import_id(seed, name)
        if import_id:
            try:
                found = await self._import(import_id, seed, record)
            except PluginError:
                # Some importers fail on a resource that is absent. Read tells that apart from an error.
                pass
            else:
                if found and await self.is_asked_for(name, found.values):
                    return found
                if found is None and (needs_name(naming.import_id) or record.name):
                    return None
                # An import ID built from spec fields finds any resource with those fields, and the importer may invent
                # its `id`. So neither proves that the resource is ours. To find out, call Read with the imported values
                # and the ID that we recorded.
                if found and record.name and not needs_name(naming.import_id):
                    seed = found.values
        resource_id = record.id or await self._likely_id(seed, name)
        return await self._read_named(State(seed | {"id": resource_id}, record.private), name)

    async def find_by_name(self, desired: Desired, name: str, config: Values) -> State | None:
        """Find the resource called `name`, ignoring the object's external name, status and saved state."""
        unseen = replace(desired, obj=desired.obj | {"status": {}}, saved_state=SavedState())
        return await self.find(replace(unseen, external_name=name), config)

    def status_of(self, desired: Desired) -> Values:
        record = StateRecord.load(desired.saved_state, desired.external_name)
        status = restore(dig(desired.obj, "status", "atProvider") or {}, record.withheld_from_status)
        return to_terraform(status, self.row.fields, self.schema.block)

    async def is_asked_for(self, name: str, values: Values) -> bool:
        """Whether `values` is the state of the resource with this external name."""
        naming, ids = self.row.naming, self.cloud.ids
        if not naming.argument:
            return self._matches_id(name, [await self.external_name(values, name)], values)
        # The ID proves nothing here: a plugin that reads another resource leaves the ID as it was given.
        found = name_in(values, naming)
        if ids.is_global(name) and not ids.is_global(found) and (global_id := self._global_id(values)):
            # The last part alone would also match a resource of the same name in another location or account.
            return is_same_name(name, global_id, ids)
        return not found or is_same_name(name, found, ids)

    async def by_import_id(self, import_id: str, config: Values) -> State | None:
        """Import a resource, or return None if it is absent or is another. This applies `Cloud.qualify` itself."""
        found = await self._import(self.cloud.qualify(import_id, config), self.schema.block.storable(config))
        if found is None:
            return None
        values, naming = found.values, self.row.naming
        name = await self.external_name(values, "")
        spelled = await fill(naming.import_id, name.removeprefix(naming.prefix), values, self.cloud)
        return found if self._matches_id(import_id, [name, spelled], values) else None

    async def external_name(self, values: Values, current: str) -> str:
        naming = self.row.naming
        if naming.argument:
            return current or str(values.get(naming.argument) or "")
        return await fill(naming.external_name, "", values, self.cloud)

    async def import_id(self, values: Values, external_name: str) -> str:
        naming = self.row.naming
        # A known global ID is preferred. The template would fill in the ProviderConfig's account, and the resource may
        # be in another.
        candidates = self._global_id(values), external_name
        global_ids = [
            each for each in candidates if templates.is_global_import_id(naming, each, self.cloud.ids)
        ]
        name = external_name.removeprefix(naming.prefix)
        import_id = global_ids[0] if global_ids else await fill(naming.import_id, name, values, self.cloud)
        return self.cloud.qualify(import_id, values) if import_id else ""

    async def check_name(self, name: str, config: Values) -> None:
        """Raise if the external name is a global ID, and a create from this spec would get a different one."""
        naming, ids = self.row.naming, self.cloud.ids
        if naming.argument and templates.is_global_import_id(naming, name, ids):
            made = await fill(naming.import_id, name_in(config, naming), config, self.cloud)
            if ids.canonical(made) != ids.canonical(name):
                raise SailplaneError(
                    f"{name} does not exist, and a create would make {made} instead. Correct the annotation "
                    f"{EXTERNAL_NAME} or spec.forProvider"
                )

    def _global_id(self, values: Values) -> str:
        return self.cloud.ids.global_id(self.schema.block, values)

    def _matches_id(self, asked: str, names: list[str], values: Values) -> bool:
        found_ids = [*names, str(values.get("id") or "")]
        return matches_id(
            asked, found_ids, values, self.row.terraform_type, self.schema.block, self.cloud.ids
        )

    def _status_matches(self, record: StateRecord, status: Values) -> bool:
        """Whether the status shows the recorded resource, and the record has this plugin's schema version."""
        is_current = record.schema_version == self.schema.version
        return bool(record.name and status) and is_current and str(status.get("id", "")) == record.id

    async def _upgraded(self, record: StateRecord) -> Values:
        """The record's values, upgraded to this plugin's schema version. The record must hold the whole state."""
        stored, known = record.schema_version, self.schema.version
        if stored > known:
            raise SailplaneError(
                f"its state has version {stored}, and this plugin knows only {known}. Go back to the newer plugin"
            )
        if stored == known:
            return record.values
        return await self.plugin.upgrade(self.row.terraform_type, record.raw_state, stored)

    async def _import(self, import_id: str, seed: Values, record: StateRecord = _NO_RECORD) -> State | None:
        stub = await self.import_stub(import_id)
        found = await self.read(stub) if stub else None
        if found is None:
            return None
        values = found.values | dict.fromkeys(filter(is_deletion_option, found.values))
        # Read cannot see some attributes, so those still unset are taken from the seed for a second Read. A value from
        # the first Read is replaced only by a recorded one, since Read may need that value to find the resource.
        # Unless it was edited since, the spec names the same parent as the import ID, in the spelling that counts.
        respelled = [key for key in self.row.naming.respelled if last_parts(str(seed.get(key))) in import_id]
        unread = {
            key: value
            for key, value in seed.items()
            if key in record.values or key in respelled or self.is_unread(key, value, values)
        }
        if not unread:
            return replace(found, values=values)
        return await self.read(
            replace(found, values=values | unread, private=record.private or found.private)
        )

    async def _likely_id(self, seed: Values, external_name: str) -> str:
        naming = self.row.naming
        if not naming.argument and naming.external_name == "{id}":
            return external_name
        return await fill(naming.import_id, external_name, seed, self.cloud) or external_name

    async def _read_named(self, state: State, name: str) -> State | None:
        found = await self.read(state)
        return found if found and await self.is_asked_for(name, found.values) else None

    def is_unread(self, attribute: str, seeded: object, imported: Values) -> bool:
        """Whether an import may have failed to give the attribute the value that a create would have left in it."""
        return imported.get(attribute) is None or attribute in self.cloud.unread_attributes

    async def import_stub(self, import_id: str) -> State | None:
        return await self.plugin.import_state(self.row.terraform_type, import_id)

    async def read(self, state: State) -> State | None:
        return await self.plugin.read(self.row.terraform_type, state)
