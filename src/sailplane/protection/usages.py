"""Finds the Usages of an object, and cycles among Usages."""

from sailplane.api.objects import GVK, Identity, Obj, Ref, dig, uid_of
from sailplane.api.reads import Index, Reader
from sailplane.api.usages import USAGE_KINDS, usage_identity, usage_ref

ATTEMPT = "usage.crossplane.io/deletion-attempt-with-policy"
MANAGER = "protection.crossplane.io/usage"


def _used(usage: Obj) -> list[str]:
    used = usage_identity(usage, "of")
    return [f"{used.kind}/{used.name}"] if used else []


_BY_USED = Index("used", _used)


async def usages_of(ref: Ref, reader: Reader) -> list[Obj]:
    """The Usages that protect the object. A cluster-scoped object may be protected from any namespace."""
    key = f"{ref.gvk}/{ref.name}"
    found = [each for kind in USAGE_KINDS for each in await reader.lookup(kind, _BY_USED, key)]
    return [
        each for each in found if (used := usage_ref(each, "of")) and ref.namespace in ("", used.namespace)
    ]


async def cycle_through(usage: Obj, reader: Reader) -> list[Ref]:
    """The cycle of objects that use each other through this Usage, or an empty list if there is none."""
    used, user = usage_ref(usage, "of"), usage_ref(usage, "by")
    paths, seen = [[user]] if used and user else [], {uid_of(usage)}
    while paths and used:
        path = paths.pop()
        if Identity.of(path[0]) == Identity.of(used):
            return [*path, used]
        for other in await usages_of(path[0], reader):
            if uid_of(other) not in seen and (next_user := usage_ref(other, "by")):
                seen.add(uid_of(other))
                paths.append([next_user, *path])
    return []


def details(usage: Obj) -> str:
    used, user = usage_ref(usage, "of"), usage_ref(usage, "by")
    if (reason := dig(usage, "spec", "reason")) or not (used and user):
        return str(reason or "")
    elsewhere = f" in namespace {used.namespace}" if used.namespace != user.namespace else ""
    return f"{user.gvk.kind}/{user.name} uses {used.gvk.kind}/{used.name}{elsewhere}"


def kind_of(usage: Obj, role: str) -> GVK:
    given = usage["spec"][role]
    return GVK.parse(given.get("apiVersion", ""), given.get("kind", ""))
