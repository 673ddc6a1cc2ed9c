"""Whose a Kubernetes object is.

One that holds data gets its maker's annotations when an Object creates it. One from before that, or from
Crossplane's provider, is known by its field manager, which has the name of the Object.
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
    # An Object that has found its object as it should be has never written to it, and so has left no trace.
    return OwnerTagState.UNSUPPORTED if _seen_uid(obj) == uid_of(live) else OwnerTagState.MISSING


def is_successor(live: Obj, obj: Obj) -> bool:
    """Whether someone else has made it, in the place of the one that the Object's status shows."""
    return _seen_uid(obj) not in (None, uid_of(live)) and owner_tag_on(live, obj) in (
        OwnerTagState.MISSING,
        OwnerTagState.OTHER,
    )


def predates_ownership(live: Obj, obj: Obj, *, is_remembered: bool) -> bool:
    """Whether the Object has been managing it since before such objects had one owner, and so goes on as it did.

    Under Crossplane, it is common for many Objects to ask for one namespace. A restored Object has no status,
    and only remembers its target.
    """
    resource = ManagedResource.of(obj)
    was_judged = resource.owned or resource.identity or resource.policies.only_observes
    if was_judged or owner_tag_in(annotations_of(live), obj) is not OwnerTagState.MISSING:
        return False
    return _seen_uid(obj) == uid_of(live) or (
        _seen_uid(obj) is None and is_remembered and resource.is_restored
    )


def with_owner_tag(manifest: Obj, live: Obj | None, obj: Obj) -> Obj:
    """An apply removes what it leaves out, so it repeats the mark. Only another's mark is ever replaced."""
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
