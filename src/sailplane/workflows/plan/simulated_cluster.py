"""The cluster as it would be: the live objects, with the files' and the controllers' writes on top."""

import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from sailplane import clock
from sailplane.api.composites import storage_gvk
from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.kinds import PROVIDER, PROVIDER_REVISION
from sailplane.api.objects import (
    GVK,
    SECRET,
    Identity,
    Key,
    Obj,
    Ref,
    Resource,
    dig,
    name_of,
    served_versions,
)
from sailplane.api.packages import asks_for_image, image_of
from sailplane.api.reads import Index
from sailplane.api.redaction import secrets_in_objects
from sailplane.api.writes import Create, Patch
from sailplane.builtin.table import FAMILIES, Builtins
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import has_scheme
from sailplane.formats.patches import merged, patched
from sailplane.formats.redaction import Redactor
from sailplane.managed.fields.owners import field_set
from sailplane.managed.references.targets import BY_CONTROLLER
from sailplane.packages.switching.members import keeps_image, pulled_among
from sailplane.workflows.objects.field_managers import with_spec_handed_over
from sailplane.workflows.plan.live import BY_LABEL, LiveCluster
from sailplane.workflows.plan.server_side_apply import applied
from sailplane.workflows.plan.unknowns.registry import Unknowns
from sailplane.workflows.schemas.catalog import Catalog, kind_of, resource_of, schema_for


@dataclass(slots=True, eq=False)
class Entry:
    """An object in the plan, in layers that can each be recomputed: `live`, `written`, `recorded`, then `outcome`."""

    ref: Ref
    live: Obj | None
    written: Obj | None
    """The object after the apply by the user or by its parent. None if it is deleted."""
    recorded: Obj = field(default_factory=dict)
    """The merge patch that the object's controller, or its parent's controller, would apply on top of `written`."""
    outcome: Obj = field(default_factory=dict)
    """The status and the annotations that the object would have once it is reconciled."""
    manifest: Obj | None = None
    """The manifest that was applied. In managedFields, it replaces the entries of the field managers in `managers`."""
    managers: tuple[str, ...] = ()
    beneath: Obj | None = None
    """The object after another manager's apply, such as the files' to a composed resource. `manifest` came after it."""
    is_shown: bool = True

    @property
    def managed_fields(self) -> list[Obj]:
        entries = list(dig(self.beneath or self.live, "metadata", "managedFields") or ())
        if self.manifest is None:
            return entries
        others = [each for each in entries if each.get("manager") not in self.managers]
        own = {"operation": "Apply", "fieldsV1": field_set(self.manifest)}
        return [*others, own | {"manager": self.managers[0]} if self.managers else own]

    @property
    def desired(self) -> Obj | None:
        return self.written and patched(self.written, self.recorded)

    @property
    def current(self) -> Obj | None:
        if (desired := self.desired) is None or not self.outcome:
            return desired
        annotated = patched(desired, {"metadata": self.outcome.get("metadata", {})})
        return annotated | {"status": self.outcome["status"]}


class FunctionVersion(NamedTuple):
    """What a Function that the files change would run. With no field, it is the program that runs now."""

    builtin: str = ""
    """The well-known image, if it is built in."""
    problem: str = ""
    """Why the plan cannot call it, as the rest of a sentence about the Function."""
    pulled: str = ""
    """The image with its digest, if it is neither built in nor running yet."""


class ChangeTimes(dict[object, int]):
    """When each key last changed, or 0. A frozenset, such as a selector's labels, changes when all its keys have."""

    def __missing__(self, key: object) -> int:
        return min(self[each] for each in key) if isinstance(key, frozenset) else 0


def result_of(write: Create | Patch) -> Obj:
    return write.obj if isinstance(write, Create) else patched(write.obj, write.changes)


class SimulatedCluster:
    def __init__(self, live: LiveCluster, builtins: Builtins) -> None:
        self.live = live
        self.catalog = Catalog(builtins)
        self.entries: dict[Identity, Entry] = {}
        self.redactor = Redactor()
        self.placeholders: set[str] = set()
        """UIDs made up for new objects, and the names derived from them."""
        self.changed_at = ChangeTimes()
        self.function_versions: dict[str, FunctionVersion] = {}
        self.unknowns = Unknowns()
        self._ticks = count(1)
        self.builtins = builtins
        self._defined: dict[str, Obj] = {}
        """The CRDs that the files and their packages would install or change, by kind."""
        self._defined_before: dict[str, Obj] = {}
        self._present: SimulatedCluster | None = None
        self._by_kind: defaultdict[str, dict[Key, Entry]] = defaultdict(dict)
        self._changes: defaultdict[str, list[Entry]] = defaultdict(list)
        self._indexes: dict[tuple[GVK, Index], tuple[int, defaultdict[str, set[Key]]]] = {}
        """How many of the kind's `_changes` each index has taken in, and the objects that have had each value."""

    def without_changes(self) -> "SimulatedCluster":
        if self._present is None:
            self._present = self.fresh()
        return self._present

    def fresh(self) -> "SimulatedCluster":
        """Another simulation of the same live objects, which shares no write with this one."""
        other = SimulatedCluster(self.live, self.builtins)
        other.catalog, other.redactor = self.catalog, self.redactor
        return other

    def now(self) -> int:
        return next(self._ticks)

    async def learn_providers(self, in_files: list[Obj], *, runs_any: bool) -> None:
        """Load the kinds of the built-in providers. If Providers cannot be read, Upbound's are assumed.

        Loading a plugin's kinds runs the plugin. So without `runs_any`, a plugin that is named in the files but not
        installed in the cluster is skipped.
        """
        try:
            installed = list((await self.live.objects(PROVIDER)).values())
        except (Forbidden, KindNotServed):
            installed = await self._assumed_providers()
        running = {image_of(each) for each in installed if not asks_for_image(each)}
        left_out = [
            each
            for each in in_files
            if not runs_any and has_scheme(image_of(each)) and image_of(each) not in running
        ]
        taken = (*installed, *(each for each in in_files if each not in left_out))
        providers = [*{name_of(each): each for each in taken}.values()]
        pulled = await self._pulled([*installed, *in_files])
        for provider in providers:
            if not (asks_for_image(provider) or name_of(provider) in pulled):
                with suppress(SailplaneError):  # On failure, the plan reports its kinds as not built in.
                    await self.catalog.add_package(image_of(provider))

    async def _assumed_providers(self) -> list[Obj]:
        upbound = [each for each in FAMILIES if each.is_upbound]
        groups = {each.gvk.group for each in await self.live.resources()}
        assumed = [each for each in upbound if any(map(each.has_group, groups))] or upbound[:1]
        return [{"spec": {"package": each.image}, "metadata": {"name": each.name}} for each in assumed]

    async def _pulled(self, providers: list[Obj]) -> set[str]:
        if not any(keeps_image(image_of(each), ()) for each in providers):
            return set()
        revisions: list[Obj] = []
        with suppress(Forbidden, KindNotServed):
            revisions += (await self.live.objects(PROVIDER_REVISION)).values()
        return pulled_among(providers, revisions, ())

    def define(self, crd: Obj, before: Obj | None) -> None:
        """Serve a kind by `crd`, in place of its live CRD `before`."""
        self._defined[kind_of(crd)] = crd
        if before:
            self._defined_before[kind_of(crd)] = before

    def defines(self, gvk: GVK) -> bool:
        return str(gvk) in self._defined

    def live_version(self, gvk: GVK) -> GVK:
        """The version in which to read a kind from the live cluster, which may not serve one that the files add."""
        before = self._defined_before.get(str(gvk))
        if not (served := served_versions(before)) or before is None:
            return gvk
        if gvk.version in served and dig(before, "spec", "conversion", "strategy") == "Webhook":
            return gvk
        stored = storage_gvk(before)
        return stored if stored.version in served else gvk._replace(version=served[0])

    async def resource(self, gvk: GVK) -> Resource:
        if (crd := self._defined.get(str(gvk))) and schema_for(crd, gvk.version) is None:
            raise KindNotServed(f"With these files, the cluster does not serve {gvk.with_version}.")
        try:
            return await self.live.resource(gvk)
        except KindNotServed:
            crd = crd or await self.catalog.crd(str(gvk))
            if crd is None or schema_for(crd, gvk.version) is None:
                raise
            return resource_of(crd, gvk)

    async def crd(self, gvk: GVK) -> Obj | None:
        return self._defined.get(str(gvk)) or await self.catalog.crd(str(gvk)) or await self.live.crd(gvk)

    async def schema(self, gvk: GVK) -> Obj | None:
        if crd := await self.crd(gvk):
            return schema_for(crd, gvk.version)
        with suppress(KindNotServed):
            await self.live.resource(gvk)
            return await self.live.published_schema(gvk)
        return None

    async def stored_as(self, gvk: GVK) -> GVK:
        crd = await self.crd(gvk)
        return storage_gvk(crd) if crd else gvk

    def converted(self, obj: Obj, gvk: GVK) -> Obj:
        if obj["apiVersion"] == gvk.api_version:
            return obj
        converter = self.builtins.converter_for(gvk.group)
        return converter.convert(obj, gvk.api_version) if converter else obj | {"apiVersion": gvk.api_version}

    async def stored(self, ref: Ref) -> Obj | None:
        """The live object. A kind that only the files define has no objects yet."""
        try:
            found = await self.live.get(self.live_version(ref.gvk), ref.key)
        except KindNotServed:
            await self.resource(ref.gvk)
            return None
        if found and ref.gvk == SECRET:
            self.redactor.learn(secrets_in_objects([found]))
        return found and self.converted(found, ref.gvk)

    async def entry(self, ref: Ref) -> Entry:
        if Identity.of(ref) not in self.entries:
            ref = ref._replace(gvk=await self.stored_as(ref.gvk))
            live = await self.stored(ref)
            entry = self.entries.setdefault(Identity.of(ref), Entry(ref, live, live))
            self._by_kind[str(ref.gvk)][ref.key] = entry
        return self.entries[Identity.of(ref)]

    async def apply(
        self, desired: Obj, *managers: str, other_appliers: Collection[str] = (), is_second: bool = False
    ) -> Entry:
        """Simulate a server-side apply. The spec fields of `other_appliers` pass to the first manager.

        It takes the place of that manager's earlier apply to the object, unless it `is_second`. Then it comes after
        that, as it does after the apply of any other manager.
        Without `managers`, `desired` replaces the whole object.
        """
        ref = Ref.of(desired)
        entry = await self.entry(ref)
        live = entry.live
        if live and ref.gvk != entry.ref.gvk:
            live = await self.stored(ref) or self.converted(live, ref.gvk)
        if not (managers and entry.written):
            entry.beneath = None
        elif entry.written != entry.live and (is_second or entry.managers[:1] not in ((), managers[:1])):
            entry.beneath = patched(entry.written, {"metadata": {"managedFields": entry.managed_fields}})
        if entry.beneath:
            live = self.converted(entry.beneath, ref.gvk)
        if live and other_appliers:
            handed_over = with_spec_handed_over(live, other_appliers, managers[0])
            live = live | {"metadata": live["metadata"] | {"managedFields": handed_over}}
        schema = await self.schema(ref.gvk) or {}
        written = self.converted(
            applied(live if managers else None, desired, managers, schema), entry.ref.gvk
        )
        if entry.live is None:
            earlier = (entry.written or {}).get("metadata", {})
            made = {"uid": str(uuid.uuid4()), "creationTimestamp": clock.timestamp(clock.now())}
            written["metadata"] |= {key: earlier.get(key, value) for key, value in made.items()}
            self.placeholders.add(written["metadata"]["uid"])
        self.redactor.learn(secrets_in_objects([written]))
        entry.manifest, entry.managers = self.converted(desired, entry.ref.gvk), (*managers, *other_appliers)
        self.change(entry, written=written)
        return entry

    def change(self, entry: Entry, **layers: Obj | None) -> None:
        """Set layers of an entry, and bump its keys in `changed_at`, so that objects that read it are previewed again.

        Any change bumps the object's identity, its kind, and its kind with each label and under its controller.
        A change of `written` also bumps the key `entry`.
        """
        before, written = entry.current, entry.written
        for name, value in layers.items():
            setattr(entry, name, value)
        if entry.current != before:
            self.changed_at[Identity.of(entry.ref)] = self.changed_at[str(entry.ref.gvk)] = self.now()
            for obj in filter(None, (before, entry.current)):
                for index in (BY_CONTROLLER, BY_LABEL):
                    for each in index.values(obj):
                        self.changed_at[str(entry.ref.gvk), index, each] = self.now()
            self._changes[str(entry.ref.gvk)].append(entry)
        if entry.written != written:
            self.changed_at[entry] = self.now()

    def record(self, entry: Entry, changes: Obj) -> None:
        self.change(entry, recorded=merged(entry.recorded, changes))

    async def get(self, gvk: GVK, key: Key) -> Obj | None:
        if entry := self._by_kind[str(gvk)].get(key):
            return (current := entry.current) and self.converted(current, gvk)
        return await self.stored(Ref(gvk, *key))

    async def objects(self, gvk: GVK, namespace: str | None = None) -> list[Obj]:
        found: dict[Key, Obj | None] = {}
        try:
            stored = await self.live.objects(self.live_version(gvk), namespace)
            found |= {key: self.converted(obj, gvk) for key, obj in stored.items()}
        except KindNotServed:
            await self.resource(gvk)
        for key, entry in self._by_kind[str(gvk)].items():
            if namespace in (None, key.namespace):
                found[key] = (current := entry.current) and self.converted(current, gvk)
        return [obj for _, obj in sorted(found.items()) if obj]

    def changed_keys(self, gvk: GVK, index: Index, value: str) -> Collection[Key]:
        """The changed objects that have, or have had, the value in the index."""
        done, keys = self._indexes.get((gvk, index)) or (0, defaultdict(set))
        log = self._changes[str(gvk)]
        for entry in log[done:]:
            if obj := entry.current:
                for each in index.values(self.converted(obj, gvk)):
                    keys[each].add(entry.ref.key)
        self._indexes[gvk, index] = len(log), keys
        return keys.get(value, ())

    def indexed(self, gvk: GVK, index: Index, value: str, live: Iterable[Obj]) -> list[Obj]:
        """The objects that have the value in the index, among those in `live` and those that the plan has changed."""
        entries = self._by_kind[str(gvk)]
        found: dict[Key, Obj | None] = {Key.of(each): self.converted(each, gvk) for each in live}
        for key in {*self.changed_keys(gvk, index, value), *(key for key in found if key in entries)}:
            found[key] = (current := entries[key].current) and self.converted(current, gvk)
        return [obj for _, obj in sorted(found.items()) if obj and value in index.values(obj)]

    async def crd_by_kind(self, kind: str) -> Obj | None:
        if crd := self._defined.get(kind) or await self.catalog.crd(kind):
            return crd
        gvk = next((each.gvk for each in await self.live.resources() if str(each.gvk) == kind), None)
        return await self.live.crd(gvk) if gvk else None
