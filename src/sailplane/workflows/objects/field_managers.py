"""Takes over the spec's fields from other tools that may have applied the same files.

Server-side apply removes a field only if the applying manager owns it. A field that was deleted from the files must be
removed whichever tool applied them last, because that removal resets the field in the cloud.
"""

from collections.abc import Collection

from sailplane.api.objects import Obj, dig
from sailplane.formats.patches import merged

KUBECTL = ("kubectl-client-side-apply", "kubectl")
GITOPS = ("kustomize-controller", "argocd-controller")


def with_spec_handed_over(obj: Obj, givers: Collection[str], manager: str) -> list[Obj]:
    """Return the object's managedFields, with the spec fields that the managers in `givers` own moved to `manager`."""
    entries: list[Obj] = list(dig(obj, "metadata", "managedFields") or ())
    given = [each for each in entries if each.get("manager") in givers and dig(each, "fieldsV1", "f:spec")]
    if not given:
        return entries
    blank = {"manager": manager, "operation": "Apply", "apiVersion": obj["apiVersion"]}
    applies = (each for each in entries if each.get("operation") == "Apply")
    own = next((each for each in applies if each.get("manager") == manager), blank)
    fields = own.get("fieldsV1") or {}
    for each in given:
        fields = merged(fields, {"f:spec": each["fieldsV1"]["f:spec"]})
    left = [
        each | {"fieldsV1": {k: v for k, v in each["fieldsV1"].items() if k != "f:spec"}} for each in given
    ]
    others = [each for each in entries if each not in given and each is not own]
    return [
        *others,
        *(each for each in left if each["fieldsV1"]),
        own | {"fieldsType": "FieldsV1", "fieldsV1": fields},
    ]
