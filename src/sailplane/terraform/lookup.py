"""Finding a resource in the cloud, from as much or as little as its object still knows.

A plugin's Read refreshes what it can and keeps the rest of the state that it was given. So whatever seeds
that state stands in for the attributes that cannot be read back, such as a password.
"""

from dataclasses import dataclass, replace

from sailplane.api.objects import dig
from sailplane.managed.contract import Desired, Memory
from sailplane.terraform.catalog import Row
from sailplane.terraform.cloud import Cloud
from sailplane.terraform.deletion_options import deletion_options
from sailplane.terraform.fields import to_terraform
from sailplane.terraform.identity import own_arn
from sailplane.terraform.matching import answers_to, is_same_name
from sailplane.terraform.naming import fill, name_in, named, needs_name
from sailplane.terraform.plugin import Plugin
from sailplane.terraform.record import Record
from sailplane.terraform.schema import TypeSchema
from sailplane.terraform.values import Refused, State, Values


@dataclass(frozen=True, slots=True)
class Lookup:
    plugin: Plugin
    row: Row
    schema: TypeSchema
    cloud: Cloud

    async def find(self, desired: Desired, config: Values) -> State | None:
        """The resource with the object's external name. None rests on the plugin's answer, never on an error."""
        name = desired.external_name
        record = Record.recall(desired.memory, name)
        status = self.status_of(desired)
        naming = self.row.naming
        if self._describes(record, status):
            return await self._read_named(
                State(named(status | record.values, naming, name), record.private), name
            )

        # The status is lost, is another resource's, or was written by upstream's provider.
        is_ours = bool(status) and await self.external_name(status, name) == name and not record.exists
        seed = self._storable(config) | (status if is_ours and not naming.argument else {}) | record.values
        import_id = record.import_id or await self.import_id(seed, name)
        if import_id:
            try:
                found = await self._import(import_id, seed, record)
            except Refused:
                # Some importers fail on a resource that is absent. Read tells that apart from an error.
                pass
            else:
                if found and await self.is_asked_for(name, found.values):
                    return found
                if found is None and (needs_name(naming.import_id) or record.exists):
                    return None
                # An ID made of other fields leads to whatever stands in that place, and its importer may make up
                # another ID for it. A read of our own ID in that place tells whether it is ours.
                if found and record.exists and not needs_name(naming.import_id):
                    seed = found.values
        resource_id = record.id or await self._likely_id(seed, name)
        return await self._read_named(State(seed | {"id": resource_id}, record.private), name)

    async def find_afresh(self, desired: Desired, name: str, config: Values) -> State | None:
        """The resource of another name than the object's, of which its status and memory say nothing."""
        unseen = replace(desired, obj=desired.obj | {"status": {}}, external_name=name, memory=Memory())
        return await self.find(unseen, config)

    def status_of(self, desired: Desired) -> Values:
        status = dig(desired.obj, "status", "atProvider") or {}
        return to_terraform(status, self.row.fields, self.schema.block)

    async def is_asked_for(self, name: str, values: Values) -> bool:
        """Whether `values` is the state of the resource with this external name."""
        naming, block = self.row.naming, self.schema.block
        if not naming.argument:
            found = await self.external_name(values, name)
            return answers_to(
                name, [found, str(values.get("id") or "")], values, self.row.terraform_type, block
            )
        # The ID proves nothing here: a plugin that reads another resource leaves the ID as it was given.
        found = name_in(values, naming)
        return not found or is_same_name(name, found) or name == own_arn(block, values)

    async def by_import_id(self, import_id: str, config: Values) -> State | None:
        """`import_id` is as its user or a template spells it, without what `Cloud.qualify` adds."""
        qualified = self.cloud.qualify(import_id, config)
        found = await self._import(qualified, self._storable(config), Record.recall(Memory(), ""))
        if found is None:
            return None
        values, naming = found.values, self.row.naming
        name = await self.external_name(values, "")
        ids = [name, await fill(naming.import_id, name.removeprefix(naming.prefix), values, self.cloud)]
        ids += [str(values.get("id") or "")]
        return (
            found if answers_to(import_id, ids, values, self.row.terraform_type, self.schema.block) else None
        )

    async def external_name(self, values: Values, current: str) -> str:
        naming = self.row.naming
        if naming.argument:
            return current or str(values.get(naming.argument) or "")
        return await fill(naming.external_name, "", values, self.cloud)

    async def import_id(self, values: Values, external_name: str) -> str:
        naming = self.row.naming
        import_id = await fill(
            naming.import_id, external_name.removeprefix(naming.prefix), values, self.cloud
        )
        return self.cloud.qualify(import_id, values) if import_id else ""

    def _describes(self, record: Record, status: Values) -> bool:
        """Whether the status is that of the recorded resource, in the schema of this plugin."""
        if not (record.exists and status and record.schema_version == self.schema.version):
            return False
        return str(status.get("id", "")) == record.id

    def _storable(self, config: Values) -> Values:
        attributes = self.schema.block.attributes
        return {
            name: value
            for name, value in config.items()
            if not (name in attributes and attributes[name].write_only)
        }

    async def _import(self, import_id: str, seed: Values, record: Record) -> State | None:
        stub = await self.plugin.import_state(self.row.terraform_type, import_id)
        found = await self._read(stub) if stub else None
        if found is None:
            return None
        found = replace(found, values=found.values | dict.fromkeys(deletion_options(found.values)))
        # Whatever is still unset may be something that Read cannot see. Reading again overwrites the rest.
        unread = {name: value for name, value in seed.items() if self._may_seed(name, found.values, record)}
        if not unread:
            return found
        return await self._read(
            replace(found, values=found.values | unread, private=record.private or found.private)
        )

    def _may_seed(self, name: str, found: Values, record: Record) -> bool:
        """A value that the first Read gave stays, since Read may use it to tell which resource is meant."""
        return found.get(name) is None or name in record.values

    async def _likely_id(self, seed: Values, external_name: str) -> str:
        naming = self.row.naming
        if not naming.argument and naming.external_name == "{id}":
            return external_name
        return await fill(naming.import_id, external_name, seed, self.cloud) or external_name

    async def _read_named(self, state: State, name: str) -> State | None:
        found = await self._read(state)
        return found if found and await self.is_asked_for(name, found.values) else None

    async def _read(self, state: State) -> State | None:
        return await self.plugin.read(self.row.terraform_type, state)
