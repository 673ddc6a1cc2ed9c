"""`sailplane delete`: in stages, so that no resource loses the credentials or provider that it needs."""

from collections import defaultdict
from collections.abc import Sequence

from sailplane.api.failures import ApiError, KindNotServed, NotFound, Unreachable
from sailplane.api.objects import NAMESPACE, Ref, Resource, name_of
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.workflows.apply import defines_kinds, placed
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.readiness import RECONCILED
from sailplane.workflows.tree import read_trees
from sailplane.workflows.waiting import Display, Patience, until_gone


def stage_of(resource: Resource) -> int:
    if resource.gvk.kind in ("Usage", "ClusterUsage") and "crossplane" in resource.categories:
        return 0  # They would refuse the deletion of the others.
    if RECONCILED.intersection(resource.categories):
        return 1
    if "providerconfig" in resource.categories:
        return 2  # It waits for its users, which need its Secret until then.
    if resource.gvk == NAMESPACE:
        return 5
    return 4 if defines_kinds(resource.gvk) else 3


async def delete(
    client: Client,
    manifests: Sequence[Manifest],
    namespace: str,
    timeout: float,
    wait: bool,
    display: Display,
) -> None:
    """Each stage waits for the one before. `wait` is about the last."""
    patience = Patience.starting_now(timeout)
    stages: dict[int, dict[Ref, Manifest]] = defaultdict(dict)
    for manifest in manifests:
        try:
            resource = await client.resource(manifest.gvk)
        except KindNotServed:
            kind = manifest.gvk.with_version
            display.result(
                f"{manifest.gvk.kind} {name_of(manifest.obj)} not found: the cluster has no {kind}"
            )
        else:
            stages[stage_of(resource)][placed(manifest, resource, namespace)] = manifest
    for number in sorted(stages):
        trees = await read_trees(client, stages[number])
        errors = [await _delete(client, ref, manifest, display) for ref, manifest in stages[number].items()]
        if any(errors):
            raise SailplaneError("\nerror: ".join(filter(None, errors)))
        if wait or number != max(stages):
            await until_gone(client, trees, patience, display)


async def _delete(client: Client, ref: Ref, manifest: Manifest, display: Display) -> str:
    try:
        lingers = await client.delete(ref.gvk, ref.name, ref.namespace)
    except (NotFound, KindNotServed):
        display.result(f"{ref} not found")
    except Unreachable:
        raise
    except ApiError as error:
        return str(manifest.error(str(error)))
    else:
        display.result(f"{ref} is being deleted" if lingers else f"{ref} deleted")
    return ""
