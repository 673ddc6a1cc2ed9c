"""Making sure that an object acts on its own resource: in its own account, and not on another object's."""

import hashlib

from sailplane.api.failures import Forbidden, KindNotServed
from sailplane.api.objects import Obj, annotations_of, dig, is_deleting, is_paused, uid_of
from sailplane.api.policies import Policies
from sailplane.api.reads import Index, Reader
from sailplane.managed import history
from sailplane.managed.contract import Facts, ManagedKind

ACCOUNT = "sailplane.dev/account"
CLAIM = "sailplane.dev/identity"

_CLAIMS = Index("managed-claims", lambda obj: filter(None, [annotations_of(obj).get(CLAIM)]))


def wrong_account(obj: Obj, account: str) -> str:
    remembered = annotations_of(obj).get(ACCOUNT)
    # One that cannot create has the annotation from finding its resource, or from an import.
    is_bound = history.may_hold_resource(obj) or not Policies.of(obj).create
    if not (account and remembered and remembered != account and is_bound):
        return ""
    config = dig(obj, "spec", "providerConfigRef", "name") or "default"
    return (
        f"The resource is in the account {remembered}, but the ProviderConfig {config} now leads to {account}, so "
        f"nothing is done. Point it back or, to start afresh in {account}, remove the annotation {ACCOUNT}."
    )


def claim_of(obj: Obj, facts: Facts, account: str) -> str | None:
    """None for an object that only looks, which any number may do."""
    if not (facts.identity and Policies.of(obj).changes_cloud):
        return None
    return hashlib.sha256(f"{account}\0{facts.identity}".encode()).hexdigest()[:24]


async def rightful_manager(obj: Obj, claim: str, kind: ManagedKind, reader: Reader) -> Obj | None:
    """Another object with a better right to the resource. The first to claim it has; in a tie, the older."""
    rivals: list[Obj] = []
    for gvk in (kind.gvk, *kind.twins):
        try:
            rivals += await reader.lookup(gvk, _CLAIMS, claim)
        except (KindNotServed, Forbidden):
            continue
    active = [each for each in rivals if Policies.of(each).changes_cloud and not is_paused(each)]
    first = min(active, key=_seniority, default=None)
    return first if first and uid_of(first) != uid_of(obj) else None


def _seniority(obj: Obj) -> tuple[bool, str, str]:
    return is_deleting(obj), dig(obj, "metadata", "creationTimestamp") or "", uid_of(obj)
