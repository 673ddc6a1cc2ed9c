"""Whether the API server would accept a simulated apply."""

from sailplane.api.objects import GVK
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster
from sailplane.workflows.schemas.checking import Problem, problems_in


async def refusals_of(cluster: SimulatedCluster, entry: Entry, gvk: GVK) -> list[Problem]:
    """Check the whole applied object in the version `gvk` that was sent, as an update of the live one if there is one.

    Kubernetes' own kinds pass, since their published schemas require more than the API server does.
    """
    if not (entry.written and await cluster.crd(gvk) and (schema := await cluster.schema(gvk))):
        return []
    old = entry.live and cluster.converted(entry.live, gvk)
    found = problems_in(cluster.converted(entry.written, gvk), schema, old=old)
    return [each for each in found if not each.is_warning]
