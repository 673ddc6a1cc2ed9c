"""The labels by which a Helm release or a Kubernetes object names the managed resource that created it."""

import hashlib
from collections.abc import Mapping

from sailplane.api.objects import GVK, Key, Obj, uid_of
from sailplane.managed.contract import OwnerTagState

MAKER = "sailplane.dev/maker"
MAKER_UID = "sailplane.dev/maker-uid"


def owner_labels(obj: Obj) -> dict[str, str]:
    """Labels with the owner's UID, and a hash of its kind and name. Unlike the UID, the hash survives a restore."""
    name = hashlib.sha256(f"{GVK.of(obj)}/{Key.of(obj)}".encode()).hexdigest()[:32]
    return {MAKER: name, MAKER_UID: uid_of(obj)}


def owner_tag_in(found: Mapping[str, str], obj: Obj) -> OwnerTagState:
    if MAKER not in found:
        return OwnerTagState.MISSING
    if found[MAKER] != owner_labels(obj)[MAKER]:
        return OwnerTagState.OTHER
    return OwnerTagState.OWN if found.get(MAKER_UID) == uid_of(obj) else OwnerTagState.SAME_NAME
