"""Predicts what an edit of an XRD does to its XRs."""

from sailplane.api.xrd.schema_edits import pruning_objection
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.results import Prediction, change_of
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster


async def preview_xrd_edit(cluster: SimulatedCluster, entry: Entry) -> Prediction:
    """Block an edit of an XRD that would prune values from its XRs."""
    live, written = entry.live, entry.written
    if not (live and written) or live["spec"] == written["spec"]:
        return Prediction()
    sent = written | {"metadata": written["metadata"] | {"generation": live["metadata"]["generation"] + 1}}
    found = await pruning_objection(sent, ClusterView(cluster.without_changes()), is_stored=False)
    return Prediction([change_of(entry.ref, "blocked", notes=[found.message])] if found else [])
