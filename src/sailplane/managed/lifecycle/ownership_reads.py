"""The reads that ownership depends on: who else manages a resource, and who may adopt through a ProviderConfig."""

import re
from collections.abc import Iterable

from sailplane.api.errors import Conflict, Forbidden, KindNotServed
from sailplane.api.objects import GVK, Obj, annotations_of, dig, is_deleting, name_of, namespace_of, uid_of
from sailplane.api.policies import Policies
from sailplane.api.reads import Index, Reader
from sailplane.engine.contract import ReconcileReader
from sailplane.engine.live_reads import require_same, reread
from sailplane.managed.annotations import IDENTITY, external_name_of
from sailplane.managed.contract import ManagedKind
from sailplane.managed.lifecycle.create_state import State
from sailplane.managed.lifecycle.ownership import ALLOW_ADOPTION, Candidate, status_shows_ownership
from sailplane.managed.lifecycle.resource import ManagedResource
from sailplane.managed.provider_configs.reference import config_ref_of

BY_IDENTITY = Index("managed-identity", lambda obj: filter(None, [annotations_of(obj).get(IDENTITY)]))
_BY_NAME = Index("managed-external-name", lambda obj: filter(None, [external_name_of(obj)]))


async def other_owner_of(
    obj: Obj, candidate: Candidate, kind: ManagedKind, reader: ReconcileReader, *, is_own: bool
) -> Obj | None:
    """The other object that owns the resource, or None. If several have recorded its identity, the oldest wins.

    A paused object remains the owner.
    """
    owners = await _managers(kind, BY_IDENTITY, candidate.identities, reader)
    if not (owners or is_own):
        same_name = await _managers(kind, _BY_NAME, {candidate.name, candidate.state.external_name}, reader)
        others = (ManagedResource.of(each) for each in same_name if uid_of(each) != uid_of(obj))
        owners = [each.obj for each in others if _owns_without_identity(each, candidate, kind)]
        await _require_current_cache(obj, reader)
    first = min(owners, key=_precedence, default=None)
    if first is None or uid_of(first) == uid_of(obj):
        return None
    # An object that yields lets go of its resource for good. A stale cache may show an owner that has since been
    # deleted or has let go itself, such as an earlier object of this one's name.
    require_same(await reread(reader, first), first, _claim)
    return first


def _claim(obj: Obj) -> tuple[object, ...]:
    """What makes an object the owner of a resource."""
    return annotations_of(obj).get(IDENTITY), external_name_of(obj), Policies.of(obj).only_observes


def _owns_without_identity(other: ManagedResource, candidate: Candidate, kind: ManagedKind) -> bool:
    """Whether `other` owns the resource although it has no matching identity annotation.

    That happens just after its create, or if it has been paused since a takeover from Crossplane or an upgrade.
    """
    if other.account not in ("", candidate.account):
        return False
    is_just_created = other.has_finalizer and other.creation.state is State.UNSEEN
    if is_just_created and not (other.identity or other.owned):
        return True
    may_lack_it = other.is_paused or not other.identity or bool(candidate.state.former_identity)
    return may_lack_it and status_shows_ownership(other, candidate.state, kind.id_fields)


async def _require_current_cache(obj: Obj, reader: Reader) -> None:
    """Raise if the cache lacks this object, as after a relist from a lagging server. It may then lack the owner too."""
    if dig(obj, "metadata", "resourceVersion"):
        cached = await reader.get(GVK.of(obj), name_of(obj), namespace_of(obj))
        if uid_of(cached or {}) != uid_of(obj):
            raise Conflict("the cache is older than this object")


async def _managers(kind: ManagedKind, index: Index, values: Iterable[str], reader: Reader) -> list[Obj]:
    found: list[Obj] = []
    for gvk in (kind.gvk, *kind.equivalent_kinds):
        try:
            found += [obj for value in values for obj in await reader.lookup(gvk, index, value)]
        except (KindNotServed, Forbidden):
            continue
    return [obj for obj in found if not Policies.of(obj).only_observes]


def _precedence(obj: Obj) -> tuple[bool, str, str]:
    return is_deleting(obj), dig(obj, "metadata", "creationTimestamp") or "", uid_of(obj)


async def adoption_blocker_of(obj: Obj, reader: Reader) -> str:
    """Names the object's ClusterProviderConfig if it does not let the object's namespace adopt. Otherwise "".

    Such a config shares one account among many tenants, who must not be able to take over each other's resources.
    """
    ref = await config_ref_of(obj, reader) if namespace_of(obj) else None
    if ref is None or ref.namespace:
        return ""
    config = await reader.get(ref.gvk, ref.name)
    allowed = re.findall(r"[^\s,\"'\[\]]+", annotations_of(config or {}).get(ALLOW_ADOPTION, ""))
    return "" if {"*", namespace_of(obj)} & set(allowed) else f"the {ref}"
