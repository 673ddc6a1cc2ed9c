"""Decides which Object owns a Kubernetes object.

An object that holds data gets owner annotations when an Object creates it. An object without them, such as one from
Crossplane's provider, is recognized by its field manager, which contains the Object's name.
"""

from sailplane.api.objects import Obj, annotations_of, dig, name_of, uid_of
from sailplane.builtin.providers.owner_labels import owner_labels, owner_tag_in
from sailplane.managed.contract import OwnerTagState
from sailplane.managed.lifecycle.resource import ManagedResource


def manager_of(obj: Obj) -> str:
    return f"provider-kubernetes/{name_of(obj)}"[:128]


def owner_tag_on(live: Obj, obj: Obj) -> OwnerTagState:
    tag = owner_tag_in(annotations_of(live), obj)
    if tag is not OwnerTagState.MISSING:
        return tag
    if any(each.get("manager") == manager_of(obj) for each in dig(live, "metadata", "managedFields") or ()):
        return OwnerTagState.SAME_NAME
    # A target that already matched the manifest was never written to, so it has no field manager of ours. If its UID is
    # in the Object's status, it counts as untaggable instead of as someone else's.
    return OwnerTagState.UNSUPPORTED if _seen_uid(obj) == uid_of(live) else OwnerTagState.MISSING


def is_successor(live: Obj, obj: Obj) -> bool:
    """Whether someone else has recreated the object that the Object's status shows."""
    return _seen_uid(obj) not in (None, uid_of(live)) and owner_tag_on(live, obj) in (
        OwnerTagState.MISSING,
        OwnerTagState.OTHER,
    )


def predates_ownership(live: Obj, obj: Obj, *, is_remembered: bool) -> bool:
    """Whether the Object has managed `live` since before Sailplane tracked owners. If so, ownership is not enforced.

    Under Crossplane, many Objects often manage the same namespace. An Object that was restored from a backup has no
    status, so its saved target is the only evidence.
    """
    resource = ManagedResource.of(obj)
    was_judged = resource.owned or resource.identity or resource.policies.only_observes
    if was_judged or owner_tag_in(annotations_of(live), obj) is not OwnerTagState.MISSING:
        return False
    return _seen_uid(obj) == uid_of(live) or (
        _seen_uid(obj) is None and is_remembered and resource.is_restored
    )


def with_owner_tag(manifest: Obj, live: Obj | None, obj: Obj) -> Obj:
    """The manifest with owner annotations. Existing ones are repeated, since an apply removes what it omits."""
    own, found = owner_labels(obj), annotations_of(live or {})
    tag = owner_tag_in(found, obj) if live else OwnerTagState.OWN
    if tag is OwnerTagState.MISSING:
        return manifest
    tags = {key: found[key] for key in own if key in found} if tag is OwnerTagState.SAME_NAME else own
    return manifest | {
        "metadata": manifest["metadata"] | {"annotations": {**annotations_of(manifest), **tags}}
    }


def _seen_uid(obj: Obj) -> str | None:
    uid: str | None = dig(obj, "status", "atProvider", "manifest", "metadata", "uid")
    return uid
