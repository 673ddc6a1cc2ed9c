"""The composed resources that a pipeline drops, and that are held."""

from collections.abc import Awaitable, Callable

from sailplane.api.composites import Composite
from sailplane.api.objects import Ref, annotations_of, dig
from sailplane.composition.composites.naming import HELD_AS
from sailplane.composition.composites.plan import CompositePlan
from sailplane.composition.composites.removal.holds import Hold
from sailplane.workflows.plan.results import Change, approvals_for, change_of
from sailplane.workflows.plan.simulated_cluster import SimulatedCluster


async def held_changes(
    cluster: SimulatedCluster, xr: Composite, holds: list[Hold], delete: Callable[[Ref], Awaitable[None]]
) -> list[Change]:
    """Return a "hold" change for each resource that the pipeline dropped, but whose deletion awaits approval.

    A resource that is already held in the live cluster gets the action "none".
    """
    changes = []
    for hold in holds:
        ref, name = hold.composed.ref, hold.composed.name
        if (live := (await cluster.entry(ref)).live) is None:
            await delete(ref)  # The object was never live: an earlier round of this plan made it.
            continue
        changes.append(
            change_of(
                ref,
                "none" if HELD_AS in annotations_of(live) else "hold",
                in_cloud=dig(live, "spec", "forProvider") is not None,
                parent=f"{xr}, as {name}" if name else str(xr),
                notes=[hold.message],
                approvals=approvals_for(hold.awaited),
            )
        )
    return changes


def deferred_changes(xr: Composite, plan: CompositePlan) -> dict[str, Change]:
    """Return a "blocked" change for each of `plan.problems` that is only a create which waits for a held resource."""
    changes = {}
    for name, awaited in plan.held.deferred.items():
        obj = plan.deferred[name]
        changes[name] = change_of(
            Ref.of(obj),
            "blocked",
            in_cloud=dig(obj, "spec", "forProvider") is not None,
            parent=f"{xr}, as {name}",
            notes=[plan.outcome.redactor(f"{name}: {plan.problems[name]}")],
            approvals=approvals_for(awaited),
        )
    return changes
