"""Notices a changed password or other input of a resource that is compared with its stored state, which lacks those."""

from sailplane.api.objects import SECRET, Identity, Ref, dig, is_paused, namespace_of
from sailplane.api.policies import Policies
from sailplane.managed.contract import ManagedKind
from sailplane.managed.fields.paths import blocks_at, listed
from sailplane.managed.parameters import all_parameters
from sailplane.managed.secrets.inputs import key_of
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.simulated_cluster import Entry


def changed_input(entry: Entry, kind: ManagedKind, view: ClusterView) -> Ref | None:
    """A Secret or a ConfigMap in which the plan changes a value that the resource takes. All count as read."""
    obj = entry.desired or {}
    if is_paused(obj) or not Policies.of(obj).update:
        return None
    for path, gvk in (*((each.path, SECRET) for each in kind.secret_inputs), *kind.value_sources):
        for _, block in blocks_at(all_parameters(obj), path[:-1]):
            for source in listed(block.get(path[-1])):
                identity = Identity(str(gvk), *key_of(source, namespace_of(obj)))
                view.reads.add(identity)
                taken = ("data", source["key"]) if source.get("key") else ("data",)
                holder = view.cluster.entries.get(identity)
                if holder and dig(holder.current, *taken) != dig(holder.live, *taken):
                    return holder.ref
    return None
