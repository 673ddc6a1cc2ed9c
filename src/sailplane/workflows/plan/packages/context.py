"""The `ReconcileContext` in which the package controllers' code runs in a plan. Its writes stay in the simulation."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Self

from sailplane.api.errors import Forbidden, Invalid, KindNotServed
from sailplane.api.kinds import IMAGE_CONFIG, LOCK, SERVICE_ACCOUNT
from sailplane.api.objects import CRD, GVK, SECRET, Obj, Ref, Resource, labels_of, name_of
from sailplane.api.reads import Index
from sailplane.api.schemas.structural import as_resource
from sailplane.api.writes import Apply, Create, Event, Patch, Write
from sailplane.formats.patches import patched
from sailplane.packages.types import TYPES
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster
from sailplane.workflows.plan.stored_objects import crd_refusal
from sailplane.workflows.plan.validation import refusals_of

_REVISIONS = {each.revision.kind for each in TYPES.values()}


class NotKnown(Exception):
    """The plan cannot learn what the controller could.

    It is no `SailplaneError`, because the controllers' code reports those as reasons to refuse a package.
    """


class PackageContext:
    leads = True
    causes: Sequence[str] = ()

    def __init__(self, cluster: SimulatedCluster) -> None:
        self._cluster = cluster
        self._view = ClusterView(cluster)
        self._revisions: dict[tuple[str, str], Obj] = {}
        """Written revisions, by kind and name. They are bookkeeping, which a plan does not list."""
        self.written: list[Entry] = []
        """The packages that were installed or changed as dependencies."""
        self.unreadable: set[str] = set()
        """The kinds that were taken to have no objects, for want of the right to read them."""

    @property
    def untracked(self) -> Self:
        return self

    async def resource(self, gvk: GVK) -> Resource:
        return await self._view.resource(gvk)

    async def schema(self, gvk: GVK) -> Obj | None:
        # The controller reads the published schema, which declares the fields of `metadata`. A CRD's does not.
        schema = await self._view.schema(gvk)
        return schema and as_resource(schema)

    async def get(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None:
        try:
            return self._revisions.get((gvk.kind, name)) or await self._view.get(gvk, name, namespace)
        except (Forbidden, KindNotServed) as error:
            if gvk == SECRET:
                return {}  # It may well exist, but gives no login. Docker's logins are tried instead.
            self._do_without(gvk, error)
            return None

    async def select(
        self, gvk: GVK, labels: Mapping[str, str] | None = None, namespace: str | None = None
    ) -> list[Obj]:
        found = {}
        try:
            found = {name_of(each): each for each in await self._view.select(gvk, None, namespace)}
        except (Forbidden, KindNotServed) as error:
            self._do_without(gvk, error)
        found |= {name: each for (kind, name), each in self._revisions.items() if kind == gvk.kind}
        return [
            each for _, each in sorted(found.items()) if (labels or {}).items() <= labels_of(each).items()
        ]

    def _do_without(self, gvk: GVK, error: Exception) -> None:
        if isinstance(error, Forbidden):
            if gvk not in (IMAGE_CONFIG, LOCK, SERVICE_ACCOUNT):
                raise NotKnown(str(error))
            self.unreadable.add(gvk.kind)

    async def lookup(self, gvk: GVK, index: Index, value: str) -> list[Obj]:
        return await self._view.lookup(gvk, index, value)

    async def get_live(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None:
        return await self.get(gvk, name, namespace)

    async def managed_fields(self, obj: Obj) -> list[Obj]:
        return await self._view.managed_fields(obj)

    async def perform(self, write: Write) -> Obj:
        obj = write.obj
        if isinstance(write, Apply) and write.dry_run:
            await self.try_out(obj, write.manager)
        elif obj["kind"] in _REVISIONS:
            stored = await self.get(GVK.of(obj), name_of(obj)) or {"metadata": {"uid": str(uuid.uuid4())}}
            changes = write.changes if isinstance(write, Patch) else obj
            obj = self._revisions[obj["kind"], name_of(obj)] = patched(stored, changes)
        elif isinstance(write, Create):
            self.written.append(await self._cluster.apply(obj, write.manager))
        elif isinstance(write, Patch):
            entry = await self._cluster.entry(Ref.of(obj))
            self._cluster.change(entry, written=patched(entry.written or obj, write.changes))
            self.written.append(entry)
        return obj

    async def try_out(self, obj: Obj, manager: str) -> None:
        """Raises `Invalid` if the API server would refuse the apply. The XRD's preview asks for approvals."""
        if GVK.of(obj) == CRD:
            refusals = [crd_refusal(await self.get(CRD, name_of(obj)), obj)]
        else:
            scratch = self._cluster.fresh()
            entry = await scratch.apply(obj, manager)
            refusals = [each.message for each in await refusals_of(scratch, entry, GVK.of(obj))]
        if any(refusals):
            raise Invalid("; ".join(refusals))

    def long_call(self) -> AbstractAsyncContextManager[None]:
        return nullcontext()

    def would_send(self, write: Write) -> bool:
        return True

    def wake_on(self, ref: Ref, summary: Callable[[Obj], object]) -> None:
        """Packages are followed once, so nothing has to be woken."""

    def record(self, event: Event) -> None:
        """A plan publishes no events."""
