"""A kind with one field of each sort, and an object of it with a simulated user, reconciler and cloud."""

import base64
import json

from sailplane.api.objects import Ref, clone
from sailplane.api.redaction import LAST_APPLIED
from sailplane.formats.patches import merged
from sailplane.managed import annotations as a
from sailplane.managed.fields import rules
from sailplane.managed.fields.owners import field_set
from sailplane.managed.fields.paths import fields_in, without
from sailplane.managed.lifecycle.decisions import Update
from sailplane.managed.saved_state import SavedStateStore
from sailplane.terraform.catalog import managed_kind
from sailplane.terraform.catalog.behaviour import Behaviour
from sailplane.terraform.catalog.fields import to_terraform
from sailplane.terraform.catalog.rows import Field, Kind, Naming, Row
from sailplane.terraform.cloud import Cloud
from sailplane.terraform.external import TerraformExternal
from sailplane.terraform.ids import IdScheme
from sailplane.terraform.plugin.schema import Attribute, Block, Nested
from sailplane.terraform.plugin.values import State
from tests.managed.cases import SETTINGS, THING, crd, decide, managing, new, stored
from tests.support.objects import make
from tests.support.reader import Snapshot
from tests.terraform.scripted import ScriptedPlugin

TEXT, SWITCH = Attribute("string", optional=True), Attribute("bool", optional=True)
NUMBER = Attribute("number", optional=True)
BLOCK = Block(
    {
        "id": Attribute("string", computed=True),
        "capacity": Attribute("number", optional=True, computed=True),
        **dict.fromkeys(("name", "description", "mode", "zone"), TEXT),
        **dict.fromkeys(("deletion_protection", "publicly_accessible"), SWITCH),
        "logs": Attribute(["list", "string"], optional=True),
        "tags": Attribute(["map", "string"], optional=True),
        "password": Attribute("string", optional=True, sensitive=True),
    },
    {
        "scaling": Nested(Block({"min": NUMBER, "max": NUMBER}), "list", max_items=1),
        "replica": Nested(Block({"region": TEXT, "tier": TEXT}), "list"),
        "rule": Nested(Block({"name": TEXT}), "set"),
    },
)
FIELDS = {
    "id": Field("id", "string", settable=False),
    "capacity": Field("capacity", "number"),
    **{name: Field(name, "string") for name in ("description", "mode", "zone")},
    "deletionProtection": Field("deletion_protection", "boolean"),
    "publiclyAccessible": Field("publicly_accessible", "boolean"),
    "logs": Field("logs", "string", "list"),
    "tags": Field("tags", "string", "map"),
    "passwordSecretRef": Field("password", "string", secret=True),
    "scaling": Field("scaling", "object", fields={name: Field(name, "number") for name in ("min", "max")}),
    "replica": Field(
        "replica", "object", "list", {name: Field(name, "string") for name in ("region", "tier")}
    ),
}


def _schema(fields):
    def one(field):
        inner = _schema(field.fields) if field.fields else {"type": field.type}
        wrappers = {
            "list": {"type": "array", "items": inner},
            "map": {"type": "object", "additionalProperties": inner},
        }
        return wrappers.get(field.collection, inner)

    return {
        "type": "object",
        "properties": {name: one(field) for name, field in fields.items() if field.settable},
    }


BLOCK_SCHEMA = _schema(FIELDS)
CRD = crd()
CRD["spec"]["versions"][0]["schema"] = {
    "openAPIV3Schema": {"properties": {"spec": {"properties": {"forProvider": BLOCK_SCHEMA}}}}
}


def owned_by(manager, parameters, operation="Apply"):
    return {
        "manager": manager,
        "operation": operation,
        "fieldsV1": field_set({"spec": {"forProvider": parameters}}),
    }


def secret(name, key, value):
    return make("v1", "Secret", name, "default", data={key: base64.b64encode(value.encode()).decode()})


class TablePlugin(ScriptedPlugin):
    def __init__(self, table):
        super().__init__(BLOCK, None, {"mode": "slow", "publicly_accessible": False}, immutable=["zone"])
        self.table, self.nested_defaults, self.objections = table, {}, lambda config: []
        self.respellings = {}

    async def read(self, _, state):
        if self.table.cloud is None:
            return None
        return State(
            {"id": "db", "name": "db", "password": state.values.get("password")} | clone(self.table.cloud)
        )

    async def validate(self, _, config):
        return self.objections(config)

    async def plan(self, type_name, prior, proposed, config):
        plan = await super().plan(type_name, prior, clone(proposed), config)
        if (text := config.get("description")) in self.respellings:
            plan.planned.values["description"] = self.respellings[text]
        for name, defaults in self.nested_defaults.items():
            for item in plan.planned.values.get(name) or ():
                item |= {key: value for key, value in defaults.items() if item.get(key) is None}
        return plan

    async def apply(self, _, plan):
        values = plan.planned.values
        self.table.cloud = {
            key: value for key, value in values.items() if key not in ("id", "name", "password")
        }
        return State(values)


class Table(Cloud):
    """`cloud` has the resource's attributes, and `waiting` the changes that wait for a maintenance window."""

    ids = IdScheme(item_keys=("region",))

    def __init__(self, obj, behaviour=Behaviour()):  # noqa: B008
        self.obj, self.cloud, self.waiting, self.plugin = obj, {}, {}, TablePlugin(self)
        self.password, self._secrets, self._applied, self._always = None, {}, {}, {}
        self._row = Row("table", FIELDS, Naming("name"), behaviour=behaviour)
        self._kind = managed_kind.managed_kind(
            Kind(THING.kind, THING.group, "things", THING.version, (), self._row), None, ids=self.ids
        )

    @classmethod
    async def made(cls, behaviour=Behaviour(), **manifest):  # noqa: B008
        """A table as it is after its create and the first reconcile that follows."""
        table = cls(managing(new()), behaviour)
        del table.obj["metadata"]["annotations"][a.IDENTITY]
        table.apply(**manifest)
        table.cloud = {"capacity": 1, "mode": "slow", "publicly_accessible": False}
        table.cloud |= to_terraform(table.parameters, FIELDS, BLOCK)
        for scaling in table.cloud.get("scaling", ()):
            scaling["max"] = 4
        await table.step()
        return table

    @classmethod
    def adopting(cls, password, published=None):
        target = {"name": "out", "namespace": "default"}
        table = cls(new(annotations={a.ADOPT: "true"}, writeConnectionSecretToRef=target))
        table.password, table._always = password, {"passwordSecretRef": {**target, "name": "in", "key": "p"}}
        table._secrets = {"out": secret("out", "attribute.password", published)} if published else {}
        table.apply()
        return table

    @property
    def parameters(self):
        return self.obj["spec"]["forProvider"]

    def apply(self, *, annotations=None, policies=None, initial=None, is_client_side=False, **parameters):
        """Apply as kubectl does: drop the fields that only the previous apply had, and keep other writers' fields."""
        parameters |= self._always
        gone = fields_in(self._applied, self._kind)
        spec = self.obj["spec"] | {
            "forProvider": merged(without(self.parameters, gone), parameters),
            "initProvider": initial or {},
        }
        spec |= {"managementPolicies": policies} if policies else {}
        manifest = json.dumps({"spec": {"forProvider": parameters}}) if is_client_side else None
        self.obj = clone(
            a.annotated(self.obj | {"spec": spec}, {**(annotations or {}), LAST_APPLIED: manifest})
        )
        self.obj["metadata"]["managedFields"] = [] if is_client_side else [owned_by("test", parameters)]
        self._applied = parameters

    async def pending(self, state):
        return self.waiting

    async def decide(self):
        self._external = TerraformExternal(self.plugin, self._row, self)
        inputs = [secret("in", "p", self.password)] if self.password else []
        return await decide(
            self.obj, self._kind, others=[CRD, *inputs, *self._secrets.values()], cloud=self._external
        )

    async def step(self):
        """Decide, and store and update as the controller does."""
        decision = await self.decide()
        self.obj, kept = stored(decision), decision.found.stored
        if isinstance(decision, Update):
            kept = kept.updated(await self._external.update(decision.found.desired))
            self.obj = rules.released(
                self.obj, decision.found.desired.removed, used_approval=decision.found.uses_approval
            )
        self.obj = a.annotated(self.obj, kept.annotations())
        if write := await SavedStateStore(Snapshot(), SETTINGS.namespace).write(Ref.of(self.obj), kept):
            self._secrets["memory"] = write.obj
        return decision
