"""Turns what a pipeline desires into an object that can be applied: named, placed, labelled and owned."""

import re
from collections.abc import Container, Iterable
from itertools import count
from typing import Any

from sailplane.api.backups import STAMP
from sailplane.api.composites import Composite
from sailplane.api.errors import KindNotServed
from sailplane.api.objects import (
    GVK,
    SET_BY_SERVER,
    Obj,
    Resource,
    annotations_of,
    controller_reference,
    dig,
    labels_of,
    name_of,
    namespace_of,
    uid_of,
)
from sailplane.api.reads import Reader
from sailplane.api.safety.protection import PROTECTED_BY, inherited_protection
from sailplane.api.tracking import is_tracking
from sailplane.composition.composites.inventory import RESOURCE_NAME, Composed
from sailplane.composition.composites.naming import (
    CLAIM_LABELS,
    HELD_AS,
    LAST_HELD_AS,
    MOVED_FROM,
    RESULTS,
    ROOT_LABEL,
    composed_name,
    name_prefix,
)
from sailplane.composition.rollouts.admission import ADMISSION
from sailplane.errors import SailplaneError
from sailplane.formats.patches import patched

# Metadata that is removed before an apply. A function may have copied it from an observed object.
_DROPPED = frozenset((*SET_BY_SERVER, "deletionTimestamp", "deletionGracePeriodSeconds"))
_OUR_ANNOTATIONS = (PROTECTED_BY, HELD_AS, LAST_HELD_AS, ADMISSION, STAMP, RESULTS)

_METADATA_TYPES: dict[str, tuple[type, str]] = {
    "name": (str, "a string"),
    "generateName": (str, "a string"),
    "namespace": (str, "a string"),
    "labels": (dict, "a map"),
    "annotations": (dict, "a map"),
    "ownerReferences": (list, "a list"),
}

_NAME = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*")
_MAX_NAME = 253
_API_VERSION = re.compile(r"([a-z0-9][-a-z0-9.]*/)?[a-z][-a-z0-9]*")


class UnservedKind(SailplaneError):
    def __init__(self, gvk: GVK) -> None:
        super().__init__(
            f"the cluster does not serve {gvk.with_version}. "
            "Install the Provider or CRD that has it, or correct its apiVersion and kind."
        )
        self.gvk = gvk


async def render(
    xr: Composite,
    name: str,
    desired: Obj,
    same_name: Iterable[Composed],
    taken: Container[tuple[str, str]],
    reader: Reader,
) -> Obj:
    """Build the object to apply for the desired resource `name`.

    `same_name` are the existing objects with that resource name. If one has the same kind, its `metadata.name` and
    namespace are kept. `taken` has the kind and name of all the XR's objects. A generated name avoids those, since an
    object that moved to another resource name keeps the `metadata.name` that its old one generated.
    """
    gvk, metadata = _kind(desired), _metadata(desired)
    try:
        resource = await reader.resource(gvk)
    except KindNotServed as error:
        raise UnservedKind(gvk) from error
    existing = {str(composed.ref.gvk): composed.obj for composed in same_name}.get(str(gvk))
    if existing:
        metadata.pop("generateName", None)
        kept = ("name", "generateName", "namespace")
        metadata |= {key: value for key, value in existing["metadata"].items() if key in kept}
    elif "name" not in metadata:
        prefix = metadata["generateName"] = name_prefix(xr.obj, desired)
        choices = (composed_name(prefix, xr.obj, f"{name}/{n}" if n else name) for n in count())
        metadata["name"] = next(each for each in choices if (str(gvk), each) not in taken)
    _check_name(gvk, metadata["name"])
    if namespace := _namespace(xr, resource, metadata.pop("namespace", "")):
        metadata["namespace"] = namespace
    metadata["labels"] = _untracked(metadata, "labels", xr) | inherited_labels(xr.obj)
    metadata["annotations"] = _annotations(metadata, xr) | {RESOURCE_NAME: name}
    metadata["ownerReferences"] = _owners(xr, metadata.get("ownerReferences", []))
    return {key: value for key, value in desired.items() if key != "status" or value} | {"metadata": metadata}


def _kind(desired: Obj) -> GVK:
    api_version, kind = desired.get("apiVersion"), desired.get("kind")
    if not (api_version and kind and isinstance(api_version, str) and isinstance(kind, str)):
        raise SailplaneError("it needs an apiVersion and a kind.")
    if not _API_VERSION.fullmatch(api_version):
        raise SailplaneError(f"its apiVersion {api_version!r} must be a version or group/version.")
    return GVK.parse(api_version, kind)


def _metadata(desired: Obj) -> Obj:
    given = desired.get("metadata") or {}
    if not isinstance(given, dict):
        raise SailplaneError("its metadata must be a map.")
    metadata = {key: value for key, value in given.items() if value and key not in _DROPPED}
    for key, (expected, description) in _METADATA_TYPES.items():
        if key in metadata and not isinstance(metadata[key], expected):
            raise SailplaneError(f"its metadata.{key} must be {description}.")
    for key in ("labels", "annotations"):
        for entry, value in metadata.get(key, {}).items():
            if not isinstance(value, str | None):
                raise SailplaneError(f"its metadata.{key}[{entry}] must be a string. Quote or convert it.")
    return metadata


def _check_name(gvk: GVK, name: str) -> None:
    plain = name.replace(":", "") if gvk.group == "rbac.authorization.k8s.io" else name
    if len(name) > _MAX_NAME or not _NAME.fullmatch(plain):
        raise SailplaneError(
            f"its name {name[:_MAX_NAME]!r} is not valid. Use up to {_MAX_NAME} lowercase letters, digits, "
            "hyphens and dots, with a letter or digit at each end."
        )


def _namespace(xr: Composite, resource: Resource, asked: str) -> str:
    own, gvk, namespaced = namespace_of(xr.obj), resource.gvk, resource.namespaced
    if not resource.is_scope_known:
        return own or asked
    if own and not namespaced:
        raise SailplaneError(
            f"{gvk} is cluster-scoped, and a namespaced composite resource composes only in its namespace. "
            "Use a namespaced kind, or an XRD with scope Cluster."
        )
    if namespaced and not (own or asked):
        raise SailplaneError(f"{gvk} is namespaced and {name_of(xr.obj)} is not. Set its metadata.namespace.")
    return (own or asked) if namespaced else ""


def _untracked(metadata: Obj, part: str, xr: Composite) -> Obj:
    """The labels or annotations without a GitOps tool's tracking keys that were merely copied from the XR."""
    own = xr.obj["metadata"].get(part) or {}
    return {k: v for k, v in metadata.get(part, {}).items() if not (is_tracking(k) and own.get(k) == v)}


def _annotations(metadata: Obj, xr: Composite) -> Obj:
    given = _untracked(metadata, "annotations", xr)
    return {k: v for k, v in given.items() if k not in _OUR_ANNOTATIONS} | inherited_protection(xr.obj)


def without_copied_move(xr: Composite, desired: Obj) -> Obj:
    """Drop `moved-from` if a function copied it from the XR, where it is meant for the XR's parent Composition."""
    own = annotations_of(xr.obj).get(MOVED_FROM)
    if own is None or dig(desired, "metadata", "annotations", MOVED_FROM) != own:
        return desired
    return patched(desired, {"metadata": {"annotations": {MOVED_FROM: None}}})


def inherited_labels(xr: Obj) -> dict[str, str]:
    labels = labels_of(xr)
    claimed = all(labels.get(key) for key in CLAIM_LABELS)
    return {key: labels[key] for key in (ROOT_LABEL, *(CLAIM_LABELS if claimed else ()))}


def _owners(xr: Composite, given: list[Any]) -> list[Obj]:
    if not all(isinstance(owner, dict) for owner in given):
        raise SailplaneError("each of its metadata.ownerReferences must be a map.")
    others = [owner for owner in given if owner.get("uid") != uid_of(xr.obj)]
    if any(owner.get("controller") for owner in others):
        raise SailplaneError(f"its metadata.ownerReferences name a controller, but that must be {xr}.")
    return [*others, controller_reference(xr.obj)]
