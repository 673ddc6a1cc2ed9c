"""`sailplane delete`: in stages, so that no resource loses the credentials or provider that it needs."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial

from sailplane.api.errors import ApiError, Forbidden, KindNotServed, NotFound, Unreachable
from sailplane.api.objects import NAMESPACE, Identity, Obj, Ref, Resource, uid_of
from sailplane.api.safety.cascades import approval_patch, is_definition, objects_at_risk
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.workflows.live_reader import LiveReader
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.objects.apply import MANAGER, defines_kinds, ref_for
from sailplane.workflows.objects.cascade import Cascade, cascade_of
from sailplane.workflows.objects.listing import ObjectLister
from sailplane.workflows.objects.overload import Retrier, is_overload
from sailplane.workflows.objects.readiness import RECONCILED
from sailplane.workflows.objects.tree import read_trees
from sailplane.workflows.objects.wait import Deadline, Display, until_gone


def stage_of(resource: Resource) -> int:
    if resource.gvk.kind in ("Usage", "ClusterUsage") and "crossplane" in resource.categories:
        return 0  # A Usage would block the deletion of the other objects.
    if RECONCILED.intersection(resource.categories):
        return 1
    if "providerconfig" in resource.categories:
        # Before Secrets (stage 3): a ProviderConfig lingers while resources use it, and they need its Secret.
        return 2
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
    agrees: Callable[[], bool] = lambda: False,
    approved: Collection[Identity] = (),
) -> None:
    """Delete the objects stage by stage. Each stage is awaited before the next, and the last only with `wait`.

    `agrees` is called, before anything is deleted, if the deletion would cascade to data that the files do not name.
    That is not asked of the definitions and namespaces in `approved`.
    """
    retry = Retrier(Deadline.starting_now(timeout), display.say)
    stages: dict[int, dict[Ref, Manifest]] = defaultdict(dict)
    for manifest in manifests:
        try:
            resource = await retry(partial(client.resource, manifest.gvk))
        except KindNotServed:
            display.result(f"{manifest.title} not found: the cluster has no {manifest.gvk.with_version}")
        else:
            stages[stage_of(resource)][ref_for(manifest, resource, namespace)] = manifest
    cascades = await retry(partial(_cascades, client, [ref for stage in stages.values() for ref in stage]))
    beyond = {ref: each for ref, each in cascades.items() if Identity.of(ref) not in approved}
    for line in (line for each in beyond.values() for line in each.lines()):
        display.say(line)
    if beyond and not agrees():
        raise SailplaneError(
            "nothing was deleted: the files do not name these. Pass --yes to delete them too"
        )
    deadline = Deadline.starting_now(timeout)  # The time that the user took to answer does not count.
    retry = Retrier(deadline, display.say)
    for number in sorted(stages):
        trees = await read_trees(client, stages[number])
        errors = [
            await retry(partial(_delete, client, ref, manifest, beyond.get(ref), display))
            for ref, manifest in stages[number].items()
        ]
        if any(errors):
            raise SailplaneError("\nerror: ".join(filter(None, errors)))
        if wait or number != max(stages):
            await until_gone(client, trees, deadline, display)


async def _cascades(client: Client, refs: Sequence[Ref]) -> dict[Ref, Cascade]:
    holders = [ref for ref in refs if ref.gvk == NAMESPACE or is_definition(ref.gvk)]
    reader, lister = LiveReader(client), ObjectLister(client)
    named = await _existing(reader, refs if holders else ())
    going = {uid_of(obj) for ref, obj in named.items() if ref not in holders}
    found = {ref: await cascade_of(named[ref], going, reader, lister) for ref in holders if ref in named}
    return {ref: each for ref, each in found.items() if each}


async def _existing(reader: LiveReader, refs: Iterable[Ref]) -> dict[Ref, Obj]:
    found = {}
    for ref in refs:
        with suppress(Forbidden, KindNotServed):
            if obj := await reader.get(ref.gvk, ref.name, ref.namespace):
                found[ref] = obj
    return found


async def _approve(client: Client, ref: Ref, agreed: Cascade) -> None:
    """Annotate the definition as approved for deletion, unless more objects are now at risk than the user agreed to.

    In that case the admission webhook denies the deletion, and its message names the objects.
    """
    now = Cascade(agreed.holder, await objects_at_risk(agreed.holder, LiveReader(client)))
    if now.stakes and now.uids <= agreed.uids:
        approval = approval_patch(now.holder, now.stakes, MANAGER)
        await client.patch(ref.gvk, ref.name, "", approval.changes, MANAGER)


async def _delete(
    client: Client, ref: Ref, manifest: Manifest, agreed: Cascade | None, display: Display
) -> str:
    try:
        if agreed and is_definition(ref.gvk):
            await _approve(client, ref, agreed)
        lingers = await client.delete(ref.gvk, ref.name, ref.namespace)
    except (NotFound, KindNotServed):
        display.result(f"{ref} not found")
    except ApiError as error:
        if isinstance(error, Unreachable) or is_overload(error):
            raise
        return str(manifest.error(str(error)))
    else:
        display.result(f"{ref} is being deleted" if lingers else f"{ref} deleted")
    return ""
