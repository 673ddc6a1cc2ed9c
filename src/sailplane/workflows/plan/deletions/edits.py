"""Finds the objects whose deletion began earlier, and may have been waiting for a resource that an edit turns away.

Listing all managed resources for each edit would be slow, so only what the resource declares is looked at.
"""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from sailplane import clock
from sailplane.api.objects import GVK, Obj, Ref, is_deleting, namespace_of
from sailplane.api.policies import Policies
from sailplane.errors import SailplaneError
from sailplane.managed.contract import ManagedKind, Reference
from sailplane.managed.fields.paths import blocks_at, listed
from sailplane.managed.parameters import all_parameters
from sailplane.managed.provider_configs.reference import config_of, config_ref_of
from sailplane.managed.references.annotation import annotated_links
from sailplane.managed.references.resolve import Resolver
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster


@dataclass(slots=True)
class Edits:
    waiting: list[Obj] = field(default_factory=list)
    users: dict[Entry, Obj] = field(default_factory=dict)
    """The resources that may have held those up, each with its references resolved anew."""


async def find_edits(
    cluster: SimulatedCluster, kind_of: Callable[[GVK], Awaitable[ManagedKind | None]]
) -> Edits:
    edits = Edits()
    for entry in list(cluster.entries.values()):
        live, written = entry.live, entry.written
        if not (live and written) or live == written or is_deleting(live):
            continue
        # The resource's own preview reports what cannot be read or resolved.
        with suppress(SailplaneError):
            is_managed = "managed" in (await cluster.resource(entry.ref.gvk)).categories
            if is_managed and (kind := await kind_of(entry.ref.gvk)):
                used = await _formerly_used(live, written, kind, cluster.without_changes())
                if waiting := list(filter(is_deleting, used)):
                    edits.waiting += waiting
                    resolver = Resolver(kind, ClusterView(cluster, subject=written), clock.now(), 0)
                    edits.users[entry] = (await resolver.resolve(entry.current or written)).obj
    return edits


async def _formerly_used(live: Obj, written: Obj, kind: ManagedKind, present: SimulatedCluster) -> list[Obj]:
    view, namespace = ClusterView(present), namespace_of(live)
    lets_go = Policies.of(live).changes_cloud and not Policies.of(written).changes_cloud
    before, after = all_parameters(live), {} if lets_go else all_parameters(written)
    targets = [target for each in kind.references for target in _dropped(each, before, after, namespace)]
    kept = [] if lets_go else [each.source for each in (*annotated_links(written), *kind.own_links(written))]
    for source in (each.source for each in (*annotated_links(live), *kind.own_links(live))):
        targets += [] if source in kept else [Ref(source.gvk, namespace or source.namespace, source.name)]
    if config_of(live) != config_of(written):
        targets += filter(None, [await config_ref_of(live, view)])
    found: list[Obj | None] = []
    for ref in targets:
        with suppress(SailplaneError):
            found += (
                [await view.get(ref.gvk, ref.name, ref.namespace)] if ref.name else await view.select(ref.gvk)
            )
    return list(filter(None, found))


def _dropped(reference: Reference, before: Obj, after: Obj, namespace: str) -> Iterator[Ref]:
    """The former targets, if the reference is edited. Without a name, it is any object of the kind."""
    names = (reference.value_field, reference.ref_field, reference.selector_field)
    old, new = (
        [[block.get(name) for name in names] for _, block in blocks_at(each, reference.parent)]
        for each in (before, after)
    )
    for value, refs, _ in (each for each in old if each not in new):
        for name in [each.get("name") or "" for each in listed(refs)] or ([""] if value else []):
            yield Ref(reference.target, namespace, name)
