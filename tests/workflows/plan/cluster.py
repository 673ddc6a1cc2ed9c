"""A cluster and a cloud in memory, for running whole plans."""

import json
from contextlib import nullcontext
from types import SimpleNamespace

from sailplane.api.errors import Forbidden, KindNotServed, NotFound
from sailplane.api.kinds import (
    CLUSTER_USAGE,
    COMPOSITION,
    COMPOSITION_REVISION,
    CONFIG_MAP,
    CONFIGURATION,
    CONFIGURATION_REVISION,
    ENVIRONMENT_CONFIG,
    FUNCTION,
    FUNCTION_REVISION,
    LEGACY_USAGE,
    PROVIDER,
    USAGE,
    WATCH_OPERATION,
    XRD,
)
from sailplane.api.objects import (
    CRD,
    GVK,
    NAMESPACE,
    SECRET,
    Resource,
    labels_of,
    name_of,
    namespace_of,
    uid_of,
)
from sailplane.builtin.function_lookup import FunctionSettings
from sailplane.builtin.table import Builtins
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged
from sailplane.formats.yaml import read_documents
from sailplane.managed.annotations import EXTERNAL_NAME, FINALIZER, external_name_of
from sailplane.managed.contract import (
    Change,
    DryRun,
    External,
    ExternalState,
    ManagedKind,
    Observation,
    Reference,
    SecretInput,
)
from sailplane.managed.provider import ProviderSettings
from sailplane.managed.static_provider import StaticProvider
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.plan import planner
from sailplane.workflows.plan.settings import PlanSettings
from sailplane.workflows.schemas.catalog import resource_of
from tests.composition.widgets import GROUP, stored
from tests.support import objects as k
from tests.support.definitions import EARLY, ESTABLISHED
from tests.support.registry import crd, installing

API = f"{GROUP}/v1"
DISK, SERVER = GVK(GROUP, "v1", "Disk"), GVK(GROUP, "v1", "Server")
READY = [{"type": "Ready", "status": "True", "reason": "Available", "lastTransitionTime": EARLY}]
_ANY = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
_CLUSTER_SCOPED = (
    *(
        CRD,
        NAMESPACE,
        XRD,
        COMPOSITION,
        COMPOSITION_REVISION,
        ENVIRONMENT_CONFIG,
        CLUSTER_USAGE,
        LEGACY_USAGE,
        WATCH_OPERATION,
    ),
    *(PROVIDER, FUNCTION, FUNCTION_REVISION, CONFIGURATION, CONFIGURATION_REVISION),
)


def managed_crd(kind):
    parameters = _ANY | {"properties": {"size": {"type": "integer"}}}
    observed = _ANY | {"properties": {"id": {"type": "string"}}}
    sides = {"spec": {"forProvider": parameters}, "status": {"atProvider": observed}}
    schema = {
        "type": "object",
        "properties": {name: _ANY | {"properties": each} for name, each in sides.items()},
    }
    return stored(crd(GROUP, kind, schema={"openAPIV3Schema": schema}), kind) | ESTABLISHED


def manifest(kind, name, *, annotations=None, spec=None, **parameters):
    return k.make(API, kind, name, annotations=annotations, spec={"forProvider": parameters, **(spec or {})})


class Cloud(StaticProvider, External):
    """Disks are named by their users. Servers are named by the cloud, and may refer to a Disk.

    The zone of either is immutable.
    """

    def __init__(self):
        super().__init__(ProviderSettings())
        self.resources = {}
        self.errors = {}
        """What `connect`, `observe` or `dry_run` is to raise."""
        self.predicted = None
        disk_id = Reference((), "diskId", "diskIdRef", "diskIdSelector", False, DISK, "status.atProvider.id")
        common = {
            "immutable": [("zone",)],
            "sensitive": [("token",)],
            "parameters": ("size", "zone", "token"),
        }
        password = SecretInput(("passwordSecretRef",), "generatePassword")
        self.crds = [managed_crd("Disk"), managed_crd("Server")]
        self.kinds = [
            ManagedKind(DISK, self, named_by_user=True, **common),
            ManagedKind(SERVER, self, [disk_id], [password], **common),
        ]

    def connect(self, obj, reader):
        self._fail("connect")
        return nullcontext(self)

    async def observe(self, desired):
        self._fail("observe")
        if (found := self.resources.get(name := desired.external_name)) is None:
            return None
        changes = [
            Change(f"spec.forProvider.{key}", found.get(key), value, key == "zone")
            for key, value in desired.parameters.items()
            if desired.compare and key in ("size", "zone", "diskId") and found.get(key) != value
        ]
        return Observation(ExternalState(name, found, identity=name), changes)

    async def dry_run(self, desired):
        self._fail("dry_run")
        return DryRun(self.predicted)

    def _fail(self, call):
        if call in self.errors:
            raise SailplaneError(self.errors[call])


class Cluster:
    """In place of the client, with the reads that a plan uses. `requests` lists those that it gets."""

    def __init__(self, monkeypatch):
        self.cloud, self.forbidden, self.requests = Cloud(), set(), []
        self.objects = [
            *self.cloud.crds,
            managed_crd("Foreign"),
            stored(installing("Provider", "cloud", "crossplane-contrib/provider-nop:v1")),
            stored(installing("Function", "f", "crossplane-contrib/function-patch-and-transform:v1")),
        ]
        monkeypatch.setattr(Builtins, "provider", lambda *_: self.cloud)

    def add(self, *objects):
        self.objects += [each if uid_of(each) else stored(each, f"uid-{name_of(each)}") for each in objects]

    def reconciled(self, obj, **metadata):
        """Add a managed resource as its controller leaves it, and its resource in the cloud."""
        name = external_name_of(obj) or name_of(obj)
        state = self.cloud.resources[name] = obj["spec"]["forProvider"] | {"id": f"id-{name}"}
        annotations = {EXTERNAL_NAME: name, "crossplane.io/external-create-succeeded": EARLY}
        own = {"annotations": annotations, "finalizers": [FINALIZER], "creationTimestamp": EARLY}
        status = {"conditions": READY, "atProvider": dict(state)}
        self.add(merged(obj, {"metadata": merged(own, metadata), "status": status}))

    async def plan(self, *objects, only=(), say=None, **settings):
        manifests = [
            Manifest(each, read_documents(json.dumps(each).encode(), "a.yaml")[0]) for each in objects
        ]
        settings = PlanSettings(ProviderSettings(), FunctionSettings(say=say), **settings)
        return await planner.plan(self, manifests, settings, only=only)

    async def resources(self):
        return [
            *(Resource(gvk, f"{gvk.kind.lower()}s", False) for gvk in _CLUSTER_SCOPED),
            *(Resource(gvk, f"{gvk.kind.lower()}s", True) for gvk in (SECRET, CONFIG_MAP, USAGE)),
            *(
                resource_of(each, GVK(each["spec"]["group"], "v1", each["spec"]["names"]["kind"]))
                for each in self.objects
                if each["kind"] == CRD.kind
            ),
        ]

    async def resource(self, gvk):
        for each in await self.resources():
            if str(each.gvk) == str(gvk):
                return each
        raise KindNotServed(f"The cluster does not serve {gvk}.")

    async def openapi(self, gvk):
        return {}

    async def get(self, gvk, name, namespace):
        for each in await self._read("get", gvk, namespace):
            if name_of(each) == name:
                return each
        if (gvk, name) == (NAMESPACE, "default"):  # Every cluster has it.
            return k.make("v1", "Namespace", name)
        raise NotFound(name)

    async def list(self, gvk, namespace, label_selector=""):
        wanted = dict(pair.split("=") for pair in label_selector.split(",") if pair)
        found = await self._read("select" if wanted else "list", gvk, namespace)
        return SimpleNamespace(items=[each for each in found if wanted.items() <= labels_of(each).items()])

    async def _read(self, verb, gvk, namespace):
        await self.resource(gvk)
        self.requests.append((verb, gvk.kind))
        if {gvk.kind, (verb.replace("select", "list"), gvk.kind)} & self.forbidden:
            raise Forbidden(f"you may not read {gvk.kind}")
        of_kind = [each for each in self.objects if each["kind"] == gvk.kind]
        return [each for each in of_kind if namespace in (None, namespace_of(each))]


def actions(plan):
    return [(each.action, each.title) for each in plan.changes]


def fields(found):
    return {each.path.removeprefix("spec.forProvider."): (each.before, each.after) for each in found}


def unknown(plan):
    return " ".join(f"{each.subject}: {each.reason}" for each in plan.unknown)
