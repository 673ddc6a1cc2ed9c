"""Decides which of the resources with an owner tag are strays. A cloud's `StrayFinder` searches and reads for it."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from sailplane.api.backups import STAMP
from sailplane.api.conditions import find_condition
from sailplane.api.objects import GVK, Obj, Ref, annotations_of, dig, name_of, uid_of
from sailplane.builtin.providers.catalog.strays import Handle, Reading, StrayFinder, Tagged
from sailplane.builtin.table import Family
from sailplane.formats.text import some_of
from sailplane.kube.client import Client
from sailplane.managed.lifecycle.resource import OWNED
from sailplane.workflows.concurrency import for_each
from sailplane.workflows.drift.inventory import Inventory, take_inventory
from sailplane.workflows.drift.reader import ObjectReader
from sailplane.workflows.drift.results import Report, Searched, Stray
from sailplane.workflows.plan.results import Caveat
from sailplane.workflows.plan.simulated_cluster import SimulatedCluster

# With these reasons, an object has found the resource and has been refused it.
_REFUSED = ("NotAdopted", "ManagedElsewhere")


class Owners:
    """The objects of a cluster, by everything that can tie a resource to one of them."""

    def __init__(self, family: Family, handles_of: Callable[[Obj], Iterable[Handle]]) -> None:
        self._family = family
        self._handles_of = handles_of
        self._uids: set[str] = set()
        self._places: defaultdict[tuple[str, str], set[tuple[str, str]]] = defaultdict(set)
        self._named: dict[tuple[str, str], Ref] = {}

    def add(self, objects: Iterable[Obj]) -> None:
        for obj in objects:
            # An object from a backup has a new UID. Until it is reconciled, its stamp has the one in the tag.
            self._uids.update(filter(None, (uid_of(obj), annotations_of(obj).get(STAMP))))
            if not self._family.has_group((gvk := GVK.of(obj)).group):
                continue
            self._named[str(gvk).lower(), name_of(obj)] = Ref.of(obj)
            if dig(find_condition(obj, OWNED), "reason") not in _REFUSED:
                for each in self._handles_of(obj):
                    self._places[each.kind, each.name].add((each.account, each.location))

    def have_uid(self, tagged: Tagged) -> bool:
        return not self._uids.isdisjoint(tagged.uids)

    def point_at(self, handles: Iterable[Handle]) -> bool:
        """Whether an object manages or observes the resource. An adopted resource keeps the UID that it had."""
        return any(
            _may_equal(account, each.account) and _may_equal(location, each.location)
            for each in handles
            for account, location in self._places.get((each.kind, each.name), ())
        )

    def namesake(self, tagged: Tagged) -> Ref | None:
        return self._named.get(tagged.owner)


def _may_equal(one: str, other: str) -> bool:
    return one == other or not (one and other)


@dataclass(frozen=True, slots=True)
class StraySearch:
    family: Family
    finder: StrayFinder
    client: Client
    cluster: SimulatedCluster
    report: Report
    say: Callable[[str], None]

    async def run(self, before: Inventory, selected: Sequence[Obj] | None, locations: Sequence[str]) -> None:
        """`selected` narrows the accounts and locations to search. The owners are always all objects."""
        if not self._is_complete(before):
            return
        objects = before.objects if selected is None else selected
        own = [each for each in objects if self.family.has_group(GVK.of(each).group)]
        reader, report, cloud = ObjectReader(self.cluster), self.report, self.family.name
        listing = await self.finder.search(own, reader, locations=locations, all_configs=selected is None)
        report.searched += [Searched(cloud, *each) for each in sorted(listing.searched.items())]
        for gap in listing.gaps:
            caveats = report.unknown if gap.is_failure else report.not_searched
            caveats.append(Caveat(gap.subject, reader.redactor(gap.reason)))
        owners = Owners(self.family, self.finder.handles_of)
        owners.add(before.objects)
        if all(owners.have_uid(each) or owners.point_at(each.handles) for each in listing.tagged):
            return
        # An object exists before its resource does. So a listing after the search has every owner that is new since
        # the first, which in turn has those that were deleted meanwhile.
        if self._is_complete(after := await take_inventory(self.client)):
            owners.add(after.objects)
            await self._judge([each for each in listing.tagged if not owners.have_uid(each)], owners)

    def _is_complete(self, inventory: Inventory) -> bool:
        kinds = sorted(str(gvk) for gvk in inventory.unlisted if self.family.has_group(gvk.group))
        if kinds:
            reason = (
                f"None is named, since its object could be of a kind that cannot be listed: {some_of(kinds)}."
            )
            self.report.unknown.append(Caveat("Strays", reason))
        return not kinds

    async def _judge(self, suspects: list[Tagged], owners: Owners) -> None:
        held: set[str] = set()
        """The former UIDs of objects that are still here."""
        readings: list[tuple[Tagged, Reading]] = []

        async def read(tagged: Tagged) -> None:
            if not owners.point_at(tagged.handles):
                reading = await self.finder.read(tagged, reader := ObjectReader(self.cluster))
                if not owners.point_at(reading.handles):
                    readings.append((tagged, replace(reading, note=reader.redactor(reading.note))))
                    return
            held.update(tagged.uids)

        self.say(f"Checking {len(suspects):,} tagged resources whose UID no object has.")
        await for_each(sorted(suspects, key=lambda each: each.config), read)
        parents = {uid: tagged.id for tagged, each in readings if each.exists for uid in tagged.uids}
        for tagged, reading in sorted(readings, key=_order):
            if not (reading.exists or held.isdisjoint(tagged.uids)):
                continue  # It has inherited its tags from a resource that an object has adopted.
            found = self.report.gone if reading.exists is False else self.report.strays
            found.append(self._stray(tagged, reading, parents, owners))

    def _stray(self, tagged: Tagged, reading: Reading, parents: dict[str, str], owners: Owners) -> Stray:
        notes = [reading.note] if reading.note else []
        parent = next((parents[uid] for uid in tagged.uids if uid in parents), "")
        if reading.exists is None and parent:
            notes.append(f"The stray {parent} has the same UID, and is probably where its tags came from.")
        elif reading.exists and (namesake := owners.namesake(tagged)):
            notes.append(
                f"There is a {namesake} here, but it has another UID and does not manage this resource."
            )
        arguments = reading.import_arguments
        command = shlex.join(("sailplane", "import", *arguments)) if arguments else ""
        place = tagged.id, self.family.name, tagged.account, reading.location or tagged.location
        return Stray(*place, dict(tagged.tags), bool(reading.exists), command, notes)


def _order(item: tuple[Tagged, Reading]) -> tuple[object, ...]:
    """By place and owner, so that a resource is followed by those that have inherited its tags."""
    tagged, reading = item
    return tagged.account, reading.location or tagged.location, tagged.owner, not reading.exists, tagged.id
