"""Decides which revisions a package has, and which of them is active."""

import hashlib
from collections.abc import Sequence

import msgspec

from sailplane.api.models.packages import SharedSpec
from sailplane.api.objects import Obj, controller_of, controller_reference, dig, is_deleting, name_of
from sailplane.api.writes import Apply, Delete, Patch, Write
from sailplane.formats.images import parse_image
from sailplane.packages.types import (
    MANAGER,
    PARENT_LABEL,
    REVISION_FINALIZER,
    PackageType,
    image_of,
    is_active,
)

_SHARED_FIELDS = tuple(field.encode_name for field in msgspec.structs.fields(SharedSpec))


def revision_name(package: Obj) -> str:
    """Upstream's form. A built-in image is never pulled, so a hash of its name stands in for its digest."""
    image = image_of(package)
    digest = parse_image(image).digest.partition(":")[2] or hashlib.sha256(image.encode()).hexdigest()
    return f"{name_of(package)[:50]}-{digest[:12]}".replace(".", "-")


def plan_revisions(type_: PackageType, package: Obj, revisions: Sequence[Obj]) -> list[Write]:
    """The current revision comes first, so that an upgrade leaves no moment without an active one."""
    name = revision_name(package)
    current = next((revision for revision in revisions if name_of(revision) == name), None)
    if current and is_deleting(current):
        return []
    older = sorted(
        (r for r in revisions if r is not current and not is_deleting(r)), key=_number, reverse=True
    )
    wanted = _revision(type_, package, current, after=_number(older[0]) if older else 0)
    writes: list[Write] = [] if current and _is_as_wanted(current, wanted) else [Apply(wanted, MANAGER)]
    limit = dig(package, "spec", "revisionHistoryLimit") or 0
    for age, revision in enumerate(older, start=1):
        if 0 < limit < age:
            writes.append(Delete(revision))
        elif is_active(revision):
            writes.append(Patch(revision, {"spec": {"desiredState": "Inactive"}}, MANAGER, conditional=False))
    return writes


def _number(revision: Obj | None) -> int:
    return dig(revision, "spec", "revision") or 0


def _revision(type_: PackageType, package: Obj, current: Obj | None, after: int) -> Obj:
    spec = package["spec"]
    active = spec.get("revisionActivationPolicy") != "Manual" or (current is not None and is_active(current))
    metadata: Obj = {
        "name": revision_name(package),
        "labels": {PARENT_LABEL: name_of(package)},
        "ownerReferences": [controller_reference(package)],
    }
    if type_.has_resources:
        metadata["finalizers"] = [REVISION_FINALIZER]
    return {
        "apiVersion": type_.revision.api_version,
        "kind": type_.revision.kind,
        "metadata": metadata,
        "spec": {
            **{field: spec[field] for field in _SHARED_FIELDS if field in spec},
            "image": spec["package"],
            "desiredState": "Active" if active else "Inactive",
            "revision": max(_number(current), after + 1),
        },
    }


def _is_as_wanted(current: Obj, wanted: Obj) -> bool:
    same_spec = all(
        dig(current, "spec", f) == dig(wanted, "spec", f) for f in (*_SHARED_FIELDS, *wanted["spec"])
    )
    return same_spec and dig(controller_of(current), "uid") == dig(controller_of(wanted), "uid")
