"""What Kubernetes itself deletes: the objects of an owner that has gone, and the contents of a namespace.

Nothing indexes objects by their owners, so only the kinds that Sailplane gives an owner are looked through.
"""

import asyncio
from contextlib import suppress

from sailplane.api.activation import PLACEHOLDER
from sailplane.api.composites import connection_secret_of
from sailplane.api.errors import ApiError, Forbidden, KindNotServed, NotFound
from sailplane.api.kinds import COMPOSITION, COMPOSITION_REVISION, CONFIGURATION, MRD, XRD
from sailplane.api.objects import CRD, GVK, SECRET, Obj, Ref, controller_of, is_paused, name_of, uid_of
from sailplane.api.ownership import controls, is_orphaning
from sailplane.api.reads import Index
from sailplane.api.safety.cascades import is_deleted_with_package, revisions_of
from sailplane.api.usages import USAGE_KINDS, usage_identity
from sailplane.composition.revisions import NAME_LABEL, label_for
from sailplane.formats.text import some_of
from sailplane.packages.deletion.configurations import plan_configuration_removal
from sailplane.workflows.plan.deletions.finalizers import reconcile_usage, waiting_for
from sailplane.workflows.plan.deletions.store import Fate, Store

_BY_USER = Index(
    "user", lambda usage: [f"{by.kind}/{by.name}"] if (by := usage_identity(usage, "by")) else []
)
_NOT_CONTENTS = ("Binding", "LocalSubjectAccessReview", "Event", "PodMetrics")
_IN_EVERY_NAMESPACE = (("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt"))


async def collect(owner: Obj, fate: Fate, store: Store) -> None:
    """Delete what an object that has just gone has owned."""
    if is_orphaning(owner):
        return
    reader, ref = store.reader(), fate.entry.ref
    machinery: list[Obj | None] = []
    if secret := connection_secret_of(owner):
        machinery = [await reader.get(SECRET, secret.name, secret.namespace)]
    elif str(ref.gvk) == str(COMPOSITION):
        machinery = [*await reader.select(COMPOSITION_REVISION, {NAME_LABEL: label_for(ref.name)})]
    elif str(ref.gvk) == str(CONFIGURATION):
        await _package_contents(owner, fate, store)
    elif str(ref.gvk) == str(MRD) and (crd := await reader.get(CRD, ref.name)) and controls(owner, crd):
        await store.request(crd, fate)
    for each in machinery:
        if each and controls(owner, each):
            await store.request(each, fate, is_listed=False)
    await _usages_by(ref, fate, store)


async def _usages_by(user: Ref, fate: Fate, store: Store) -> None:
    for kind in USAGE_KINDS:
        # Whoever may not read Usages learns so when one holds up a deletion.
        with suppress(Forbidden, KindNotServed):
            for usage in await store.reader().lookup(kind, _BY_USER, f"{user.gvk}/{user.name}"):
                if not is_paused(usage):
                    await reconcile_usage(usage, store, fate)


async def _package_contents(package: Obj, fate: Fate, store: Store) -> None:
    reader = store.reader()
    for approval in (await plan_configuration_removal(package, reader)).approvals:
        await store.patch(approval)
    revisions = await revisions_of(package, reader)
    for each in (*await reader.select(XRD), *await reader.select(COMPOSITION)):
        if is_deleted_with_package(each, package, revisions):
            await store.request(each, fate)


async def empty_namespace(fate: Fate, store: Store) -> str:
    """Ask for the deletion of all that the namespace holds. Return what it still waits for, or ""."""
    name, refusals = fate.entry.ref.name, dict[GVK, ApiError]()

    async def contents(gvk: GVK) -> list[Obj]:
        try:
            return await store.cluster.objects(gvk, name)
        except (KindNotServed, NotFound):
            return []
        except ApiError as error:
            refusals[gvk] = error
            return []

    kinds = [
        each
        for each in await store.cluster.live.resources()
        if each.namespaced and PLACEHOLDER not in each.categories and each.gvk.kind not in _NOT_CONTENTS
    ]
    composites = {str(each.gvk) for each in kinds if "composite" in each.categories}
    lists = await asyncio.gather(*(contents(each.gvk) for each in kinds))
    remaining = [obj for listed in lists for obj in listed if uid_of(obj)]
    for kind, listed in zip(kinds, lists, strict=True):
        for obj in filter(uid_of, listed):
            owner = controller_of(obj)
            is_made = owner and str(GVK.of(owner)) not in composites and not kind.categories
            is_machinery = is_made or (obj["kind"], name_of(obj)) in _IN_EVERY_NAMESPACE
            await store.request(
                obj, fate, is_listed=not is_machinery or obj["kind"] == "PersistentVolumeClaim"
            )
    if refusals:
        named = some_of(sorted(map(str, refusals)))
        fate.unknown = (
            f"What it holds of the kinds {named} is deleted too, and is not known: {refusals[min(refusals)]}"
        )
    return waiting_for(remaining)
