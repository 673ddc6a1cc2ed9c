"""Removes the finalizers that Crossplane's provider has put on the objects that an Object refers to.

Each finalizer contains the UID of the referring Object, and keeps its target until that Object is deleted. Once
Sailplane has replaced Crossplane, nothing else would remove them.
"""

from contextlib import suppress

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.objects import GVK, Identity, Obj, Ref, finalizers_of, name_of, namespace_of, uid_of
from sailplane.api.reads import Reader
from sailplane.api.writes import Patch
from sailplane.builtin.providers.kubernetes.api import KINDS, links
from sailplane.errors import SailplaneError
from sailplane.managed.annotations import MANAGER

PREFIX = "kubernetes.crossplane.io/referred-by-object-"


async def finalizer_removals(obj: Obj, reader: Reader) -> list[Patch]:
    """The patches that remove such finalizers from a deleted Object's targets, and from the Object itself.

    Stale ones are removed too: those whose Object has gone, got a new UID in a restore, or refers elsewhere now.
    """
    held = {Identity.of(Ref.of(obj)): obj}
    for ref in _targets(obj):
        # A target that cannot be read is skipped, so that it does not block the deletion.
        with suppress(Forbidden, KindNotServed):
            if found := await reader.untracked.get(ref.gvk, ref.name, ref.namespace):
                held.setdefault(Identity.of(Ref.of(found)), found)
    removals = []
    for target in held.values():
        finalizers = finalizers_of(target)
        if any(each.startswith(PREFIX) for each in finalizers):
            needed = {PREFIX + uid for uid in await _referrers(target, reader) - {uid_of(obj)}}
            kept = [each for each in finalizers if each in needed or not each.startswith(PREFIX)]
            if kept != list(finalizers):
                removals.append(Patch(target, {"metadata": {"finalizers": kept}}, MANAGER))
    return removals


def _targets(obj: Obj) -> list[Ref]:
    with suppress(SailplaneError):  # References that cannot be parsed have never been followed.
        sources = (link.source for link in links(obj))
        return [Ref(each.gvk, each.namespace or namespace_of(obj), each.name) for each in sources]
    return []


async def _referrers(target: Obj, reader: Reader) -> set[str]:
    objects = []
    for gvk in KINDS.values():
        with suppress(KindNotServed):
            objects += await reader.select(gvk)
    return {uid_of(obj) for obj in objects if any(_names(ref, target) for ref in _targets(obj))}


def _names(ref: Ref, target: Obj) -> bool:
    is_namesake = (str(ref.gvk), ref.name) == (str(GVK.of(target)), name_of(target))
    return is_namesake and namespace_of(target) in ("", ref.namespace)
