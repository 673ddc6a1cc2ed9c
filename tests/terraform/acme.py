"""A made-up cloud in memory, with projects, zones, self links and labels, and the plugin that serves it."""

from dataclasses import replace
from types import SimpleNamespace

from msgspec.structs import replace as changed

from sailplane.managed.annotations import EXTERNAL_NAME
from sailplane.managed.contract import OwnerTagState
from sailplane.terraform.catalog.from_schema import row_of
from sailplane.terraform.catalog.rows import Naming
from sailplane.terraform.cloud import Cloud, TagSearch
from sailplane.terraform.error_patterns import ErrorPatterns
from sailplane.terraform.external import TerraformExternal
from sailplane.terraform.ids import IdScheme
from sailplane.terraform.plugin import cty
from sailplane.terraform.plugin.schema import Attribute, Block, TypeSchema
from sailplane.terraform.plugin.values import Diagnostic, PluginError, ResourcePlan, State
from tests.terraform.scripted import asking

OWNER = {"owner": "uid-1"}
DISK = Block(
    {
        **dict.fromkeys(("id", "self_link"), Attribute("string", computed=True)),
        **dict.fromkeys(("name", "project", "zone", "tier"), Attribute("string", optional=True)),
        **dict.fromkeys(("size_gb", "iops"), Attribute("number", optional=True, computed=True)),
        "labels": Attribute(["map", "string"], optional=True),
    }
)
IDS = IdScheme("self_link", ("acme://",), location_attributes=("project", "zone"))


def failure(text, *path):
    return PluginError([Diagnostic(text, path=path)])


def wanting(name="", **parameters):
    desired = asking(name, parameters)
    desired.obj.update(apiVersion="acme.test/v1", kind="Disk")
    desired.obj["metadata"]["annotations"] = {EXTERNAL_NAME: name} if name else {}
    return replace(desired, compare=True)


class Acme(Cloud):
    ids = IDS
    errors = ErrorPatterns(before_status=("acme error ",), throttled=("QuotaWindow",))
    finds_duplicates = True

    def __init__(self):
        self.disks = {}
        self.failing_searches = range(0)
        """The numbers of the searches that fail, from 1."""
        self.stale_hits = []
        self.read_error = None
        self.create_error = None
        self.copies_per_create = 1
        """How many disks a create makes, before it fails with `create_error` if that is set."""
        self.problems = lambda config: []
        self.schemas = SimpleNamespace(resource=lambda _: TypeSchema(DISK))
        self._searches = 0

    def external(self, no_late_init=(), **naming):
        row = changed(
            row_of("acme_disk", DISK), naming=Naming(**naming), no_late_init=frozenset(no_late_init)
        )
        return TerraformExternal(self, row, self)

    def add(self, **values):
        disk_id = values.get("name") or f"disk-{len(self.disks) + 1}"
        self.disks[disk_id] = {
            "size_gb": 10,
            "id": disk_id,
            "self_link": f"acme://p/disks/{disk_id}",
        } | values
        return self.disks[disk_id]

    # As a `Cloud`.

    async def complete_config(self, desired, config):
        return config | {"labels": config.get("labels", {}) | OWNER}

    def owner_tag(self, desired, state):
        return OwnerTagState.OWN if state.get("labels") == OWNER else OwnerTagState.MISSING

    async def find_tagged(self, desired, config):
        self._searches += 1
        if self._searches in self.failing_searches:
            return TagSearch(doubt="the search failed")
        tagged = [[name] for name, disk in self.disks.items() if disk.get("labels") == OWNER]
        return TagSearch(tagged + self.stale_hits)

    # As a `Plugin`.

    async def import_state(self, _, import_id):
        return State({"id": import_id})

    async def read(self, _, state):
        if self.read_error:
            raise self.read_error
        found = self.disks.get(state.values["id"])
        return found and State(dict.fromkeys(DISK.attributes) | found)

    async def list_all(self, _, config):
        return [disk for disk in self.disks.values() if config.items() <= disk.items()]

    async def validate(self, _, config):
        return self.problems(config)

    async def plan(self, _, prior, proposed, config):
        if prior is None:
            return ResourcePlan(None, config, State(proposed | {"id": cty.UNKNOWN}), [])
        forced = [("zone",)] if proposed["zone"] != prior.values["zone"] else []
        return ResourcePlan(prior, config, State(proposed), forced)

    async def apply(self, _, plan):
        if plan.prior:
            self.disks[plan.prior.values["id"]] = plan.planned.values
            return plan.planned
        made = [self.add(**plan.config) for _ in range(self.copies_per_create)]
        if self.create_error:
            raise self.create_error
        return State(made[-1])

    async def destroy(self, _, state):
        del self.disks[state.values["id"]]
