"""The fields that are copied from a claim to its XR, and from the XR back to the claim."""

from sailplane.api.composites import Composite, CompositeType
from sailplane.api.objects import Obj, annotations_of, dig, labels_of, name_of, namespace_of
from sailplane.api.safety.protection import inherited_protection
from sailplane.api.tracking import inheritable
from sailplane.composition.composites.naming import CLAIM_LABELS
from sailplane.managed.annotations import EXTERNAL_NAME, external_name_of

_CLAIMS_OWN = (
    "resourceRef",
    "compositeDeletePolicy",
    "writeConnectionSecretToRef",
    "publishConnectionDetailsTo",
)
# A schema that preserves unknown fields lets a claim carry these. Its author could then make the XR read or adopt
# objects in any namespace.
_COMPOSITES_OWN = ("resourceRefs", "crossplane")
_MACHINERY_STATUS = ("conditions", "connectionDetails", "claimConditionTypes")


def desired_composite(claim: Obj, name: str, type_: CompositeType, xr: Obj | None) -> Obj:
    given = claim.get("spec") or {}
    spec = {key: value for key, value in given.items() if key not in (*_CLAIMS_OWN, *_COMPOSITES_OWN)}
    if type_.enforced_composition:
        spec.pop("compositionRef", None)
    if not _is_manual(claim, xr, type_):
        spec.pop("compositionRevisionRef", None)
    spec["claimRef"] = {key: claim[key] for key in ("apiVersion", "kind")}
    spec["claimRef"] |= {"namespace": namespace_of(claim), "name": name_of(claim)}
    claim_labels = dict(zip(CLAIM_LABELS, (name_of(claim), namespace_of(claim)), strict=True))
    labels = inheritable(labels_of(claim)) | claim_labels
    annotations = inheritable(annotations_of(claim)) | inherited_protection(claim)
    # Composed resources may be named after the XR's external name, so the claim cannot change it once it is set.
    if EXTERNAL_NAME in annotations and EXTERNAL_NAME in annotations_of(xr or {}):
        annotations[EXTERNAL_NAME] = annotations_of(xr or {})[EXTERNAL_NAME]
    metadata = {"name": name, "labels": labels} | ({"annotations": annotations} if annotations else {})
    return {"apiVersion": type_.gvk.api_version, "kind": type_.gvk.kind, "metadata": metadata, "spec": spec}


def changes_from_composite(claim: Obj, xr: Composite) -> Obj:
    """A merge patch that copies the XR's Composition, revision and external name to the claim."""
    spec = {}
    if xr.type.enforced_composition or not dig(claim, "spec", "compositionRef"):
        spec["compositionRef"] = xr.machinery("compositionRef")
    if not _is_manual(claim, xr.obj, xr.type):
        spec["compositionRevisionRef"] = xr.machinery("compositionRevisionRef")
    changes: Obj = {}
    if news := {key: value for key, value in spec.items() if value and value != dig(claim, "spec", key)}:
        changes["spec"] = news
    if (name := external_name_of(xr.obj)) and name != external_name_of(claim):
        changes["metadata"] = {"annotations": {EXTERNAL_NAME: name}}
    return changes


def status_fields(xr: Obj) -> Obj:
    return {key: value for key, value in (xr.get("status") or {}).items() if key not in _MACHINERY_STATUS}


def _is_manual(claim: Obj, xr: Obj | None, type_: CompositeType) -> bool:
    policies = (dig(each, "spec", "compositionUpdatePolicy") for each in (claim, xr))
    return next(filter(None, policies), type_.default_update_policy) == "Manual"
