"""An XR among objects in memory, on which plans are carried out as the controller would."""

from dataclasses import replace
from itertools import count

from sailplane.api.conditions import find_condition
from sailplane.api.objects import CRD, Identity, Ref, annotations_of, controller_reference
from sailplane.api.safety.data import HOLDS_DATA
from sailplane.composition.composites.inventory import RESOURCE_NAME, read_inventory
from sailplane.composition.composites.metadata_sync import owner_reference_patches, protection_patches
from sailplane.composition.composites.plan import decide
from sailplane.composition.composites.removal.differences import Comparison
from sailplane.composition.composites.removal.kcl_upgrade import checked_after_upgrade
from sailplane.composition.composites.status import report
from sailplane.formats.patches import patched
from sailplane.pipeline.contract import Item, Response, State
from tests.composition.widgets import GROUP, NOW, composition, widget
from tests.support.reader import Snapshot

EXTERNAL_NAME = "crossplane.io/external-name"


def crd(kind, category="managed", data=None, group=GROUP):
    metadata = {"name": f"{kind.lower()}s.{group}", "uid": f"{kind}-crd"}
    metadata["annotations"] = {} if data is None else {HOLDS_DATA: str(data).lower()}
    versions = [{"name": "v1", "served": True, "schema": {"openAPIV3Schema": {}}}]
    spec = {"group": group, "names": {"kind": kind, "categories": [category]}, "versions": versions}
    return {"apiVersion": CRD.api_version, "kind": CRD.kind, "metadata": metadata, "spec": spec}


KINDS = [
    *(crd(kind, data=True) for kind in ("Bucket", "Disk", "Key")),
    *(crd(kind, data=False) for kind in ("Versioning", "Network", "Subnet", "Firewall", "FirewallRule")),
    crd("Object", group="kubernetes.crossplane.io"),
    crd("Mystery"),
    crd("ProviderConfig", "providerconfig"),
    crd("Widget", "composite"),
    crd("Request", "claim"),
]


def thing(kind, name=None, external=None, notes=None, spec=None, **parameters):
    annotations = (notes or {}) | ({EXTERNAL_NAME: external} if external else {})
    metadata = {"annotations": annotations} | ({"name": name} if name else {})
    spec = {"forProvider": parameters, **(spec or {})}
    return {"apiVersion": f"{GROUP}/v1", "kind": kind, "metadata": metadata, "spec": spec}


def core(kind, name, namespace=None, **fields):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **fields}


class Bench:
    checks_upgrade = True
    """False makes it act as a release that had no such check."""

    def __init__(self, xr=None, objects=(), holds_dropped=True, functions=None):
        self.xr = xr or widget(resourceVersion="1")
        self.objects = {Identity.of(Ref.of(each)): each for each in (*KINDS, composition(), *objects)}
        self.holds_dropped, self.functions = holds_dropped, functions
        self.created, self.deleted, self.applied, self._uids = [], [], [], count()

    @property
    def reader(self):
        return Snapshot([*self.objects.values(), self.xr.obj])

    async def run(self, desired=None):
        """Reconcile the XR, and return the last plan.

        `desired` is the desired resources by name, or a function that makes them from the observed resources.
        """

        async def function(request):
            observed = {name: item.resource for name, item in request.observed.resources.items()}
            wanted = desired(observed) if callable(desired) else desired
            return Response(State(Item(), {name: Item(obj, ready=True) for name, obj in wanted.items()}))

        async def functions(name, reader):
            return function

        self.created, self.deleted, self.applied = [], [], []
        for _ in range(4):
            self._patch(
                await owner_reference_patches(
                    self.xr, await read_inventory(self.xr, self.reader), self.reader
                )
            )
            self._patch(protection_patches(self.xr, await read_inventory(self.xr, self.reader)))
            plan = await decide(
                self.xr, self.reader, self.functions or functions, holds_dropped=self.holds_dropped
            )
            if self.checks_upgrade:
                plan = await checked_after_upgrade(
                    plan, Comparison(self.xr, self.reader, self.functions or functions)
                )
            self.edit(plan.xr_patch.changes if plan.xr_patch else {})
            self._perform(plan)
            reported = report(self.xr, plan, {}, False, NOW)
            self.xr, self.events = (
                replace(self.xr, obj=self.xr.obj | {"status": reported.status}),
                reported.events,
            )
        return plan

    def _perform(self, plan):
        for name, write in plan.applies.items():
            self.applied.append(write.obj)
            if name not in plan.existing:
                self.created.append(name)
            self.put(
                patched(plan.existing.get(name, {"metadata": {"uid": f"u{next(self._uids)}"}}), write.obj)
            )
        self._patch(plan.annotation_patches)
        for write in plan.deletes.values():
            self.deleted.append(annotations_of(write.obj)[RESOURCE_NAME])
            del self.objects[Identity.of(Ref.of(write.obj))]

    def _patch(self, writes):
        for write in writes.values():
            self.put(patched(self.objects[Identity.of(Ref.of(write.obj))], write.changes))

    def put(self, obj):
        self.objects[Identity.of(Ref.of(obj))] = obj

    def put_beneath(self, name, child, **metadata):
        """Makes the composed resource `name` a reconciled XR that has composed `child`."""
        parent = self[name]
        self.put(
            patched(child, {"metadata": {"ownerReferences": [controller_reference(parent)], **metadata}})
        )
        ref = {"apiVersion": child["apiVersion"], "kind": child["kind"], "name": child["metadata"]["name"]}
        stamp = {"annotations": {"sailplane.dev/uid": parent["metadata"]["uid"]}}
        self.put(patched(parent, {"metadata": stamp, "spec": {"resourceRefs": [ref]}}))

    def edit(self, changes):
        self.xr = replace(self.xr, obj=patched(self.xr.obj, changes))

    def annotate(self, key, value):
        self.edit({"metadata": {"annotations": {key: value}}})

    def __getitem__(self, name):
        (found,) = (each for each in self.objects.values() if annotations_of(each).get(RESOURCE_NAME) == name)
        return found

    def condition(self, type_):
        found = find_condition(self.xr.obj, type_) or {}
        return found.get("status"), found.get("message", "")


def held(plan):
    return sorted(hold.composed.name for hold in plan.held.holds)
