"""Finds the XRD and the Composition of an XR among definitions, and turns a claim into its XR."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sailplane.api.composites import CompositeType
from sailplane.api.kinds import COMPOSITION, XRD
from sailplane.api.models.xrd import SpecV2
from sailplane.api.objects import GVK, Obj, dig, labels_of, name_of, namespace_of, served_versions
from sailplane.api.xrd.crds import composite_crd
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged
from sailplane.formats.text import did_you_mean, some_of
from sailplane.workflows.manifests import Manifest, of_kind
from sailplane.workflows.render import output
from sailplane.workflows.render.inputs import check


@dataclass(frozen=True, slots=True)
class Subject:
    xr: Manifest
    composition: Manifest
    xrd: Manifest | None
    gets_uid: bool = True
    """Whether an XR that has no UID is given one, as in a cluster."""


def subject_of(
    given: Manifest,
    definitions: Sequence[Manifest],
    composition: Manifest | None = None,
    xrd: Manifest | None = None,
) -> Subject:
    """What to render for an XR or a claim. A Composition or an XRD that is not given comes from `definitions`."""
    given.require_name()
    xrd = xrd or next((each for each in of_kind(definitions, XRD) if _defines(each.obj, given.gvk)), None)
    xr = _as_composite(given, xrd) if xrd and _defines(xrd.obj, given.gvk) else given
    return Subject(xr, composition or _composition_for(xr, xrd, of_kind(definitions, COMPOSITION)), xrd)


def is_defined(given: Manifest, definitions: Sequence[Manifest]) -> bool:
    return any(_defines(each.obj, given.gvk) for each in of_kind(definitions, XRD))


def is_for(composition: Obj, xr: Manifest) -> bool:
    return bool(
        dig(composition, "spec", "compositeTypeRef") == {key: xr.obj[key] for key in ("apiVersion", "kind")}
    )


def type_of(xrd: Manifest) -> tuple[CompositeType, Obj]:
    """The type of an XRD's XRs, and their CRD."""
    check(xrd, SpecV2)
    try:
        crd = composite_crd(xrd.obj).obj
    except SailplaneError as error:
        raise xrd.error(str(error), "spec") from None
    return CompositeType.of(xrd.obj, crd), crd


def _defines(xrd: Obj, gvk: GVK) -> bool:
    kinds = (dig(xrd, "spec", names, "kind") for names in ("names", "claimNames"))
    return dig(xrd, "spec", "group") == gvk.group and gvk.kind in kinds


def _as_composite(given: Manifest, xrd: Manifest) -> Manifest:
    """The XR as the controller would read it: made from the claim, and in the referenceable version."""
    type_, crd = type_of(xrd)
    if given.gvk.version not in (served := served_versions(crd)):
        problem = f"{xrd.title} does not serve {given.gvk.version}. Use {' or '.join(served)}."
        raise given.error(problem, "apiVersion")
    if given.gvk.version != type_.gvk.version and dig(xrd.obj, "spec", "conversion", "strategy") == "Webhook":
        problem = f"only a webhook can convert it. Write it in the version {type_.gvk.version}."
        raise given.error(problem, "apiVersion")
    obj = given.obj | {"apiVersion": type_.gvk.api_version}
    if given.gvk.kind == type_.gvk.kind:
        return replace(given, obj=obj)
    # The import is late, since few renders are of claims.
    from sailplane.composition.claims.decide import composite_name
    from sailplane.composition.claims.sync import desired_composite

    if not isinstance(obj.get("spec") or {}, dict):
        raise given.error("spec must be a map.", "spec")
    claim = output.with_uid(merged(obj, {"metadata": {"namespace": namespace_of(obj) or "default"}}))
    name = dig(claim, "spec", "resourceRef", "name") or composite_name(claim)
    return replace(given, obj=desired_composite(claim, str(name), type_, None))


def _composition_for(xr: Manifest, xrd: Manifest | None, compositions: Sequence[Manifest]) -> Manifest:
    for_kind = [each for each in compositions if is_for(each.obj, xr)]
    if not for_kind:
        kinds = (str(dig(each.obj, "spec", "compositeTypeRef", "kind")) for each in compositions)
        hint = did_you_mean(xr.gvk.kind, (kind for kind in kinds if kind != xr.gvk.kind))
        cure = hint or " Add one, or name the file of one."
        raise xr.error(f"no Composition here is for {xr.gvk.with_version}.{cure}", "kind")
    name, labels = _choice(xr, xrd.obj if xrd else {})
    suited = [
        each
        for each in for_kind
        if (name_of(each.obj) == name if name else labels.items() <= labels_of(each.obj).items())
    ]
    if name and not suited:
        hint = did_you_mean(str(name), (name_of(each.obj) for each in for_kind))
        cure = hint or f" There are {some_of(name_of(each.obj) for each in for_kind)}."
        raise xr.error(
            f"it gets the Composition {name}, but none of that name is here for its kind.{cure}", "spec"
        )
    if len(suited) != 1:
        listed = some_of(f"{name_of(each.obj)} ({each.where()})" for each in suited or for_kind)
        raise xr.error(
            f"{len(suited)} Compositions suit it, and one must. Choose with compositionRef among {listed}.",
            "spec",
        )
    return suited[0]


def _choice(xr: Manifest, xrd: Obj) -> tuple[str | None, Obj]:
    """The name of the Composition that the XR gets, or else the labels that it must have."""
    machinery = dig(xr.obj, "spec", "crossplane") or xr.obj.get("spec")
    labels = dig(machinery, "compositionSelector", "matchLabels")
    if not isinstance(labels, dict | None):
        raise xr.error("compositionSelector.matchLabels must be a map, such as {tier: prod}.", "spec")
    name = dig(xrd, "spec", "enforcedCompositionRef", "name") or dig(machinery, "compositionRef", "name")
    default = dig(xrd, "spec", "defaultCompositionRef", "name") if labels is None else None
    return name or default, labels or {}
