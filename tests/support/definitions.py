"""A stored XRD with claims, whose XRs compose Volumes, for unit tests of what goes with a definition."""

import re

from sailplane.api.objects import controller_reference, name_of
from sailplane.api.safety.data import HOLDS_DATA
from sailplane.api.safety.destruction import APPROVE_DELETION
from sailplane.api.xrd.crds import claim_crd, composite_crd
from sailplane.composition.definitions.defined_kinds import CLAIMS, COMPOSITES
from tests.composition.widgets import GROUP, definition, stored
from tests.support import objects as k

EARLY, LATE = "2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z"
ESTABLISHED = {"status": {"conditions": [{"type": "Established", "status": "True"}]}}
PACKAGE = stored(k.make("pkg.crossplane.io/v1", "Configuration", "platform"), "package-uid")


def xrd_with(**spec):
    return stored(
        definition(claimNames={"kind": "Request", "plural": "requests"}, **spec),
        "xrd-uid",
        finalizers=[COMPOSITES.finalizer, CLAIMS.finalizer],
        ownerReferences=[controller_reference(PACKAGE) | {"controller": False}],
    )


def crds_of(xrd):
    return [stored(each(xrd).obj, each.__name__) | ESTABLISHED for each in (composite_crd, claim_crd)]


def managed_crd(kind, holds_data):
    spec = {
        "group": GROUP,
        "names": {"kind": kind, "categories": ["managed"]},
        "versions": [{"name": "v1", "served": True, "storage": True}],
    }
    crd = k.make("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{kind.lower()}s.{GROUP}", spec=spec)
    return stored(crd, f"{kind}-uid", annotations={HOLDS_DATA: holds_data}) | ESTABLISHED


XRD = xrd_with()
XR_CRD, CLAIM_CRD = crds_of(XRD)
VOLUME_CRD, RULE_CRD = managed_crd("Volume", "true"), managed_crd("Rule", "false")
DEFINITIONS = [PACKAGE, XRD, XR_CRD, CLAIM_CRD, VOLUME_CRD, RULE_CRD]


def changed(obj, **metadata):
    return obj | {"metadata": obj["metadata"] | metadata}


def thing(kind, name, namespace="", spec=None, **metadata):
    obj = k.make(f"{GROUP}/v1", kind, name, namespace, spec=spec or {})
    return stored(obj, f"{kind}-{name}", **{"creationTimestamp": EARLY} | metadata)


def _ref(obj, **more):
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "name": name_of(obj), **more}


def family(name, kind="Volume", *, claim=None, xr=None, part=None, spec=None, created=EARLY):
    """A claim, its XR and what that has composed. Each argument of such a name adds to that one's metadata."""
    top = thing("Request", name, "team", **{"creationTimestamp": created} | (claim or {}))
    middle = thing("Widget", name, **{"creationTimestamp": created} | (xr or {}))
    bottom = thing(kind, name, spec=spec, ownerReferences=[controller_reference(middle)], **(part or {}))
    top["spec"] = {"compositeDeletePolicy": "Background", "resourceRef": _ref(middle)}
    middle["spec"] = {"claimRef": _ref(top, namespace="team"), "resourceRefs": [_ref(bottom)]}
    return [top, middle, bottom]


def approval_in(message):
    return re.search(rf"{APPROVE_DELETION}=(\S+)", str(message))[1]


def approved(obj, message):
    """With the annotation that the message asks for."""
    return changed(obj, annotations={APPROVE_DELETION: approval_in(message)})
