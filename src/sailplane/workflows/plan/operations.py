"""Names the WatchOperations that a change would start. An Operation may write anything, and a plan does not run it."""

from contextlib import suppress

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.kinds import WATCH_OPERATION
from sailplane.api.objects import GVK, Obj, dig, is_paused, name_of
from sailplane.operations.watching import is_watched
from sailplane.workflows.plan.findings import Findings
from sailplane.workflows.plan.simulated_cluster import SimulatedCluster


async def started_operations(cluster: SimulatedCluster) -> Findings:
    findings, watches = Findings(), list[Obj]()
    with suppress(Forbidden, KindNotServed):
        watches = await cluster.objects(WATCH_OPERATION)
    for watch in watches:
        if (wanted := dig(watch, "spec", "watch")) and not is_paused(watch):
            note = f"The change starts the WatchOperation {name_of(watch)}. What that does is not planned."
            for entry in cluster.entries.values():
                is_changed = str(entry.ref.gvk) == str(GVK.of(wanted)) and entry.written != entry.live
                if is_changed and is_watched(wanted, entry.written or entry.live or {}):
                    findings[entry].notes.append(note)
    return findings
