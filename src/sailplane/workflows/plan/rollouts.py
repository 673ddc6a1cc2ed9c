"""Plans a Composition that asks for rollouts as it will be once its last wave is through.

Its XRs would otherwise wait for their waves in the plan too, and so show no change.
"""

from collections.abc import Sequence

from sailplane.api.kinds import COMPOSITION, COMPOSITION_REVISION
from sailplane.api.models.rollouts import Rollout
from sailplane.api.objects import Ref, name_of
from sailplane.composition import revisions
from sailplane.composition.rollouts.policy import asks_for_rollouts, policy_of
from sailplane.composition.rollouts.release import (
    is_released,
    is_undone,
    last_good,
    release_changes,
    uses_rollouts,
)
from sailplane.errors import SailplaneError
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.results import Prediction, change_of
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster, result_of


async def release_revisions(cluster: SimulatedCluster, only: Sequence[Ref]) -> None:
    """Release the revisions of the changed Compositions, and those among `only`, in the simulated cluster."""
    released = [ref for ref in only if ref.gvk == COMPOSITION_REVISION]
    for entry in list(cluster.entries.values()):
        if entry.ref.gvk == COMPOSITION and entry.written != entry.live:
            released += await _store_revision(cluster, entry)
    for ref in released:
        entry = await cluster.entry(ref)
        if entry.current and not is_undone(entry.current):
            cluster.record(entry, release_changes(entry.current))


async def _store_revision(cluster: SimulatedCluster, entry: Entry) -> list[Ref]:
    composition, view = entry.current, ClusterView(cluster)
    if not (composition and composition.get("spec")):
        return []
    try:
        stored, current = await revisions.history_of(composition, view)
    except SailplaneError:
        return []  # The preview of each XR meets the same error, and reports it.
    if not uses_rollouts(composition, stored):
        return []
    for write in await revisions.decide(composition, view):
        revision = await cluster.entry(Ref.of(write.obj))
        cluster.change(revision, written=result_of(write))
        revision.is_shown = False
    return [Ref.of(current)]


async def preview_composition(cluster: SimulatedCluster, entry: Entry) -> Prediction:
    """Say how the changes that the plan shows will reach the XRs. Raises if the annotations would be refused."""
    composition = entry.current or {}
    if not (asks_for_rollouts(composition) and composition.get("spec")):
        return Prediction()
    policy = policy_of(composition)
    stored, current = await revisions.history_of(composition, ClusterView(cluster.without_changes()))
    is_latest = [name_of(each) for each in stored[-1:]] == [name_of(current)]
    if not stored or (is_latest and is_released(stored[-1])):
        return Prediction()
    if is_latest:
        is_shown = entry.written != entry.live and not is_undone(stored[-1])
        note = (
            f"The rollout of its revision is in the phase {Rollout.of(stored[-1]).phase}. "
            f"What is left of it is {'shown too' if is_shown else 'not part of this plan'}: "
            f"see `sailplane rollout status {name_of(composition)}`."
        )
    elif name_of(last_good(stored) or {}) == name_of(current):
        note = "It returns to its last good revision, which all XRs take at once."
    else:
        waves = ", ".join(map(str, policy.waves))
        approval = " once it is approved with `sailplane rollout approve`" if policy.needs_approval else ""
        note = f"The new revision reaches its XRs in waves ({waves}){approval}. The plan shows all waves together."
    return Prediction([change_of(entry.ref, "none", notes=[note])])
