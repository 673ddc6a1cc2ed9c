"""Decides which revisions a package has, and which of them is active."""

import hashlib
from collections.abc import Sequence

import msgspec

from sailplane.api.models.packages import SharedSpec
from sailplane.api.objects import (
    Obj,
    annotations_of,
    controller_of,
    controller_reference,
    dig,
    is_deleting,
    name_of,
)
from sailplane.api.packages import ORIGIN, PARENT_LABEL, Origin, image_of, is_active, origin_of
from sailplane.api.writes import Apply, Delete, Patch, Write
from sailplane.formats.addresses import parse_package
from sailplane.packages.revisions.resolve import ResolvedPackage
from sailplane.packages.types import CONFIGURATIONS, MANAGER, PROVIDERS, REVISION_FINALIZER, PackageType

_SHARED_FIELDS = tuple(field.encode_name for field in msgspec.structs.fields(SharedSpec))
_MOST_GENERATIONS = 100


def revision_name(package: Obj, origin: Origin, revisions: Sequence[Obj]) -> str:
    """The revision that the package's spec asks for: one of `revisions` that will do, or else a new one.

    A revision is named `<package>-<digest prefix>`, or without a digest after a hash of the image's name. Crossplane
    v2.4 hashes the digest with the package's generation instead, so that a program gets a new revision for a new
    runtime config. Here only that second revision of a digest is named so, since any edit changes the generation.
    """
    image = image_of(package)
    digest = (origin.digest or parse_package(image).digest).partition(":")[2]
    plain = _named(package, digest or hashlib.sha256(image.encode()).hexdigest())
    if not origin.digest:
        return plain
    generation = dig(package, "metadata", "generation") or 1
    hashed = [
        _named(package, hashlib.sha256(f"{digest}|{each}".encode()).hexdigest())
        for each in range(generation, max(generation - _MOST_GENERATIONS, 0), -1)
    ]
    same = [
        each
        for each in revisions
        if name_of(each) in (plain, *hashed) or (origin_of(each) or Origin("")).digest == origin.digest
    ]
    if fitting := [each for each in same if _runtime_config(each) == _runtime_config(package)]:
        return name_of(max(fitting, key=_number))
    return hashed[0] if same else plain


def _runtime_config(obj: Obj) -> str:
    return str(dig(obj, "spec", "runtimeConfigRef", "name") or "default")


def _named(package: Obj, suffix: str) -> str:
    return f"{name_of(package)[:50]}-{suffix[:12]}".replace(".", "-")


def plan_revisions(
    type_: PackageType, package: Obj, target: ResolvedPackage, revisions: Sequence[Obj]
) -> list[Write]:
    """The writes to a package's revisions. The new one is activated first, so one is always active."""
    name = revision_name(package, target.origin, revisions)
    current = next((revision for revision in revisions if name_of(revision) == name), None)
    if current and is_deleting(current):
        return []
    others = (each for each in revisions if each is not current and not is_deleting(each))
    older = sorted(others, key=_number, reverse=True)
    wanted = _revision(type_, package, target, name, current, after=_number(older[0]) if older else 0)
    writes: list[Write] = [] if current and _is_as_wanted(current, wanted) else [Apply(wanted, MANAGER)]
    limit = dig(package, "spec", "revisionHistoryLimit") or 0
    for age, revision in enumerate(older, start=1):
        if is_active(revision) and not is_active(wanted):
            continue  # With manual activation, the old revision runs until the new one is activated.
        if 0 < limit < age:
            writes.append(Delete(revision))
        elif is_active(revision):
            writes.append(Patch(revision, {"spec": {"desiredState": "Inactive"}}, MANAGER, conditional=False))
    return writes


def _number(revision: Obj | None) -> int:
    return dig(revision, "spec", "revision") or 0


def _revision(
    type_: PackageType, package: Obj, target: ResolvedPackage, own_name: str, current: Obj | None, after: int
) -> Obj:
    spec, name = package["spec"], name_of(package)
    active = spec.get("revisionActivationPolicy") != "Manual" or (current is not None and is_active(current))
    metadata: Obj = {
        "name": own_name,
        "labels": {**(spec.get("commonLabels") or {}), **target.labels, PARENT_LABEL: name},
        "annotations": target.origin.annotation(),
        "ownerReferences": [controller_reference(package)],
    }
    own = {
        "image": spec["package"],
        "desiredState": "Active" if active else "Inactive",
        "revision": max(_number(current), after + 1),
    }
    if type_ is PROVIDERS:
        metadata["finalizers"] = [REVISION_FINALIZER]
    if target.origin.digest and type_ is not CONFIGURATIONS:
        own["tlsServerSecretName"] = f"{name}-tls-server"
        own |= {"tlsClientSecretName": f"{name}-tls-client"} if type_ is PROVIDERS else {}
    return {
        "apiVersion": type_.revision.api_version,
        "kind": type_.revision.kind,
        "metadata": metadata,
        "spec": {field: spec[field] for field in _SHARED_FIELDS if field in spec} | own,
    }


def _is_as_wanted(current: Obj, wanted: Obj) -> bool:
    return (
        all(dig(current, "spec", f) == dig(wanted, "spec", f) for f in (*_SHARED_FIELDS, *wanted["spec"]))
        and annotations_of(current).get(ORIGIN) == annotations_of(wanted)[ORIGIN]
        and dig(controller_of(current), "uid") == dig(controller_of(wanted), "uid")
    )
