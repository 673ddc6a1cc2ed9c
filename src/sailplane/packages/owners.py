"""Which package an installed object belongs to.

A Provider's CRDs name the Provider in an annotation instead of an owner reference, so that the garbage collector can
never delete a CRD and all its resources. All other objects have owner references.
"""

from sailplane.api.kinds import MRD
from sailplane.api.objects import Obj, Ref, annotations_of, controller_of, dig, is_deleting, name_of
from sailplane.api.reads import Reader
from sailplane.errors import SailplaneError
from sailplane.packages.types import PROVIDERS, TYPES, supersedes

PROVIDER_ANNOTATION = "sailplane.dev/provider"
_OURS = {MRD.kind, *(gvk.kind for each in TYPES.values() for gvk in (each.gvk, each.revision))}


def provider_name(obj: Obj) -> str:
    return annotations_of(obj).get(PROVIDER_ANNOTATION, "")


def owners_of(obj: Obj) -> list[Obj]:
    return dig(obj, "metadata", "ownerReferences") or []


def is_ours(owner: Obj) -> bool:
    return owner["kind"] in _OURS and ".crossplane.io/" in owner["apiVersion"]


async def other_owner(obj: Obj, package: Obj, reader: Reader) -> Obj | None:
    """The package other than `package` that owns `obj`, if any. Raises if a non-package controls `obj`."""
    controller = controller_of(obj)
    if controller and not is_ours(controller):
        raise SailplaneError(
            f"The {Ref.of(obj)} is controlled by the {controller['kind']} {controller['name']}. "
            f"Remove that owner reference to let this {package['kind']} take it over."
        )
    if controller and controller["kind"] == MRD.kind and not provider_name(obj):
        obj = await reader.get(MRD, controller["name"]) or obj
    named = [
        (each["kind"], each["name"]) for each in owners_of(obj) if is_ours(each) and each["kind"] in TYPES
    ]
    for kind, name in [(PROVIDERS.gvk.kind, provider_name(obj))] if provider_name(obj) else named:
        if (kind, name) == (package["kind"], name_of(package)):
            return None
        holder = await reader.get(TYPES[kind].gvk, name)
        if holder and not is_deleting(holder) and not supersedes(package, holder):
            return holder
    return None


async def require_no_other_owner(obj: Obj, package: Obj, reader: Reader) -> None:
    if owner := await other_owner(obj, package, reader):
        raise ownership_conflict(obj, owner)


def ownership_conflict(obj: Obj, owner: Obj) -> SailplaneError:
    return SailplaneError(
        f"The {Ref.of(obj)} belongs to the {Ref.of(owner)}, and only one package can hold it. "
        "Delete one of the two."
    )
