"""Takes a plan's requests for deletions, has `deletions/` play them through, and brings the result into the plan."""

from collections.abc import Awaitable, Callable
from itertools import filterfalse

from msgspec.structs import replace

from sailplane.api.objects import Identity, Obj, Ref
from sailplane.formats.patches import patched
from sailplane.managed.annotations import external_name_of
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.deletions.edits import find_edits
from sailplane.workflows.plan.deletions.managed import ManagedDeletions
from sailplane.workflows.plan.deletions.simulation import Simulation
from sailplane.workflows.plan.deletions.store import Fate, Store
from sailplane.workflows.plan.grouping import EXTERNAL_NAME_PATH
from sailplane.workflows.plan.results import Field, Prediction, change_of
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster

_MADE_AGAIN = "Its parent still wants it, so it is made again. What it held is not restored."


async def delete(cluster: SimulatedCluster, ref: Ref) -> None:
    """Delete an object as a user would. `Deletions.settle` finds out whether it goes, and what goes with it."""
    cluster.change(await cluster.entry(ref), written=None)


class Deletions:
    def __init__(self, cluster: SimulatedCluster, managed: ManagedDeletions) -> None:
        self._cluster = cluster
        self._managed = managed
        self._by_user: dict[Entry, None] = {}
        self._dropped: dict[Entry, set[Entry]] = {}
        """For each XR, the resources that it deletes because its pipeline no longer returns them."""
        self._removed: dict[Entry, Obj] = {}
        """The objects that have been taken out of the cluster, each as it was written until then."""
        self._replaced: dict[Entry, Obj] = {}
        """The live objects whose entries now hold their successors."""
        self._fates: dict[Entry, Fate] = {}

    def takes(self, entry: Entry) -> bool:
        """Whether the object's controller now only deletes it, so that it needs no other preview."""
        fate = self._fates.get(entry)
        is_deleted = fate is not None and (fate.is_accepted or entry in self._by_user)
        return is_deleted and entry not in self._replaced

    def of_parent(self, parent: Entry) -> Callable[[Ref], Awaitable[None]]:
        """How a new preview of an XR deletes a resource. What earlier ones asked for in vain is forgotten."""
        asked = self._dropped[parent] = {
            each for each in self._dropped.get(parent, ()) if each in self._removed
        }

        async def request(ref: Ref) -> None:
            if (entry := await self._cluster.entry(ref)).live:
                asked.add(entry)
            else:
                self._cluster.change(entry, written=None)

        return request

    async def settle(self) -> None:
        """Play all deletions through afresh, since any change of the plan may hold one up or let it go on."""
        cluster = self._cluster
        for entry in cluster.entries.values():
            if entry.live and entry.written is None and entry not in self._removed:
                self._by_user[entry] = None
                self._removed[entry] = entry.live
        for asked in self._dropped.values():  # A pipeline may want a resource again once it sees more.
            asked -= {each for each in asked if each in self._removed and each.written}
        dropped = sorted(each.ref for asked in self._dropped.values() for each in asked)
        edits = await find_edits(cluster, self._managed.kind_of)
        if not (self._by_user or dropped or self._fates or edits.waiting):
            return
        store = Store(await self._before_deletions())
        for user, resolved in edits.users.items():
            store.cluster.change(await store.cluster.entry(user.ref), written=resolved)
        for each in edits.waiting:
            await store.notice(each)
        simulation = Simulation(store, self._managed, ClusterView(await self._before_deletions()))
        await simulation.run([each.ref for each in self._by_user], dropped)
        fates = [each for each in store.fates.values() if each.is_requested]
        taken = list(filter(self.takes, self._fates))
        self._fates = {await cluster.entry(each.entry.ref): each for each in fates}
        for entry in filterfalse(self.takes, taken):  # It stays after all, and must be previewed.
            cluster.changed_at[entry] = cluster.changed_at[Identity.of(entry.ref)] = cluster.now()
        gone = {entry for entry, fate in self._fates.items() if fate.is_gone and not _waits(fate)}
        for entry in self._removed.keys() - gone:
            if entry in self._replaced:
                entry.live = self._replaced.pop(entry)
                cluster.change(entry, written=None, recorded={}, outcome={})
            cluster.change(entry, written=entry.written or self._removed[entry])
            del self._removed[entry]
        for entry, fate in self._fates.items():
            if entry in self._removed and entry.written:
                self._make_way(entry)
            elif entry in gone and entry.written:
                self._removed[entry] = entry.written
                cluster.change(entry, written=None)
            entry.is_shown = fate.is_listed or bool(fate.obstacle or fate.approvals)

    def add_to(self, predictions: dict[Identity, Prediction]) -> None:
        for entry, fate in self._fates.items():
            identity, live = Identity.of(entry.ref), self._replaced.get(entry) or entry.live
            if live is None:
                continue
            own = _prediction(fate, live)
            if entry in self._replaced and entry.written:
                successor = predictions.get(identity) or Prediction()
                first, *others = successor.changes or [change_of(entry.ref, "none")]
                own.changes += [replace(first, notes=[_MADE_AGAIN, *first.notes]), *others]
                own.unknown = own.unknown or successor.unknown
            else:
                entry.live = live
            predictions[identity] = own

    def unchecked(self, entry: Entry) -> str:
        """Why the cloud cannot be asked about a new object, or ""."""
        is_successor = self._by_user and self._replaced and not entry.live
        return "the cloud still has what is to be deleted first" if is_successor else ""

    def _make_way(self, entry: Entry) -> None:
        """Have the parent that still wants a deleted object make it as a new one, without its status or its UID."""
        if entry.live:
            self._replaced[entry], entry.live = entry.live, None
            self._cluster.change(entry, written=None, recorded={}, outcome={})

    async def _before_deletions(self) -> SimulatedCluster:
        copy = self._cluster.fresh()
        for entry in list(self._cluster.entries.values()):
            current = entry.current
            if entry in self._removed:
                current = patched(self._removed[entry], {} if entry in self._replaced else entry.recorded)
            if current != entry.live:
                copy.change(await copy.entry(entry.ref), written=current)
        return copy


def _waits(fate: Fate) -> bool:
    return bool(fate.approvals or fate.needs_approval_of)


def _prediction(fate: Fate, live: Obj) -> Prediction:
    ref = fate.entry.ref
    change = change_of(ref, "orphan" if fate.is_orphaned else "delete", in_cloud=fate.in_cloud)
    change.notes, change.approvals = [*filter(None, [fate.obstacle]), *fate.notes], fate.approvals
    if fate.obstacle or fate.approvals:
        change.action, change.deletion = "blocked", True
    if fate.in_cloud:
        change.fields = [Field(EXTERNAL_NAME_PATH, external_name_of(live), None)]
    if fate.needs_approval_of:
        change.notes.append(
            f"This happens only once the deletion of the {fate.needs_approval_of} is approved."
        )
    return Prediction([change], fate.unknown, fate.unchecked)
