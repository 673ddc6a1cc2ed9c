"""Whether the API server would accept a delete request, by what Sailplane's policy and webhooks ask."""

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.kinds import XRD
from sailplane.api.objects import CRD, NAMESPACE, Obj, annotations_of, is_deleting, labels_of
from sailplane.api.reads import Reader
from sailplane.api.safety.cascades import approval_patch, deletion_objection, is_definition, objects_at_risk
from sailplane.api.safety.data import categories_of, kind_holds_data
from sailplane.api.safety.protection import protection_of
from sailplane.api.usages import IN_USE
from sailplane.api.writes import Patch
from sailplane.composition.definitions.deletion_guard import GUARD, guard_webhook
from sailplane.protection.usage_webhook import in_use_message
from sailplane.protection.usages import ATTEMPT, usages_of
from sailplane.workflows.plan.deletions.store import Fate, Store
from sailplane.workflows.plan.results import approvals_for

# Kubernetes' own admission refuses to delete these.
_IMMORTAL_NAMESPACES = ("default", "kube-system", "kube-public")


async def refusal(fate: Fate, store: Store) -> str:
    """Why the request is refused, or ""."""
    obj, ref, reader = fate.obj, fate.entry.ref, store.reader()
    if is_deleting(obj):
        return ""
    if ref.gvk == NAMESPACE and ref.name in _IMMORTAL_NAMESPACES:
        return "Kubernetes does not let this namespace be deleted."
    if protection := protection_of(obj):
        return protection
    if labels_of(obj).get(IN_USE) == "true" and (usages := await usages_of(ref, reader)):
        await store.patch(Patch(obj, {"metadata": {"annotations": {ATTEMPT: "Background"}}}, ""))
        for usage in usages:
            await store.notice(usage)
        return in_use_message(usages)
    if str(ref.gvk) == str(XRD) and (guarded := await _guard(obj, reader)):
        return guarded
    if not is_definition(ref.gvk) or (ref.gvk.kind == CRD.kind and not _is_watched(obj)):
        return ""
    try:
        at_risk = await objects_at_risk(obj, reader)
    except (Forbidden, KindNotServed) as error:
        return f"It is not known whether data would go with it: {error}"
    found = deletion_objection(obj, at_risk)
    if found and found.awaited:
        fate.approvals, fate.notes = approvals_for(found.awaited), [found.message]
        await store.patch(approval_patch(obj, at_risk, ""))
        return ""
    return found.message if found else ""


async def _guard(xrd: Obj, reader: Reader) -> str:
    if annotations_of(xrd).get(GUARD, "false") == "false":
        return ""
    return (await guard_webhook(reader, guards_all=False).handle({"oldObject": xrd})).refusal


def _is_watched(crd: Obj) -> bool:
    """Whether the API server calls the webhook for this CRD at all."""
    return kind_holds_data(crd) or bool(categories_of(crd) & {"composite", "claim", "managed"})
