"""The objects of a simulated deletion: which are being deleted, which have gone, and what holds up the others."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from sailplane import clock
from sailplane.api.objects import GVK, Obj, Ref, is_deleting
from sailplane.api.writes import Patch
from sailplane.formats.patches import patched
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.results import Approval
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster


@dataclass(slots=True, eq=False)
class Fate:
    """What becomes of one object whose deletion somebody asks for."""

    entry: Entry
    is_listed: bool = True
    """False for machinery, such as a revision or a connection secret."""
    is_requested: bool = True
    """False if its deletion began before this plan, and the plan changes nothing about that."""
    is_cascaded: bool = False
    """Whether a controller asks for it because of another deletion."""
    is_accepted: bool = False
    obstacle: str = ""
    """Why its deletion is refused, or does not finish."""
    approvals: list[Approval] = field(default_factory=list)
    """What it waits for. The simulation goes on as if they were given, to show what they would let go."""
    needs_approval_of: Ref | None = None
    """The object above it that has such `approvals`."""
    in_cloud: bool = False
    is_orphaned: bool = False
    notes: list[str] = field(default_factory=list)
    unknown: str = ""
    unchecked: str = ""

    @property
    def is_gone(self) -> bool:
        return self.entry.written is None

    @property
    def obj(self) -> Obj:
        current = self.entry.current
        assert current is not None
        return current


class Store:
    def __init__(self, cluster: SimulatedCluster) -> None:
        self.cluster = cluster
        self.fates: dict[Entry, Fate] = {}
        self.steps = 0
        """Counts all that has happened, so that the simulation can tell when nothing does."""
        self.knows_managed = False
        """Whether all managed resources that are being deleted already have been noticed."""
        self._began = clock.now()

    def reader(self) -> ClusterView:
        return _Reader(self.cluster, hides_secrets=True, store=self)

    async def request(self, obj: Obj, by: Fate | None, *, is_listed: bool = True) -> Fate:
        """Ask for a deletion. One that is refused is asked for again, as a controller would."""
        entry = await self.cluster.entry(Ref.of(obj))
        if entry not in self.fates:
            above = (by.entry.ref if by.approvals else by.needs_approval_of) if by else None
            self.fates[entry] = Fate(entry, is_listed, needs_approval_of=above)
            self.steps += 1
        self.fates[entry].is_cascaded |= by is not None
        return self.fates[entry]

    async def notice(self, obj: Obj | None) -> None:
        if obj and is_deleting(obj) and (entry := await self.cluster.entry(Ref.of(obj))) not in self.fates:
            self.fates[entry] = Fate(entry, is_requested=False)
            self.steps += 1

    def accept(self, fate: Fate) -> None:
        """Each deletion gets a later time than the last, since the controllers tell a cascade by the order."""
        if not is_deleting(fate.obj):
            at = clock.timestamp(self._began + timedelta(seconds=self.steps))
            self.cluster.change(
                fate.entry, written=patched(fate.obj, {"metadata": {"deletionTimestamp": at}})
            )
        fate.is_accepted = True
        self.steps += 1

    def remove(self, fate: Fate) -> None:
        self.cluster.change(fate.entry, written=None)
        self.steps += 1

    async def patch(self, write: Patch) -> None:
        entry = await self.cluster.entry(Ref.of(write.obj))
        if (before := entry.current) and (after := patched(before, write.changes)) != before:
            self.cluster.change(entry, written=after)
            self.steps += 1


@dataclass(slots=True)
class _Reader(ClusterView):
    """Has the simulation follow each object that a controller reads and that is being deleted already."""

    store: Store = field(kw_only=True)

    async def get(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None:
        await self.store.notice(found := await ClusterView.get(self, gvk, name, namespace))
        return found

    async def select(
        self, gvk: GVK, labels: Mapping[str, str] | None = None, namespace: str | None = None
    ) -> list[Obj]:
        for each in (found := await ClusterView.select(self, gvk, labels, namespace)):
            await self.store.notice(each)
        return found
