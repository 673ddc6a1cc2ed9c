"""Who else may have applied an object from the same files.

Server-side apply removes a field only for the manager that owns it. A field that is gone from the files has to go
whichever tool applied them last, because its removal resets it in the cloud.
"""

from collections.abc import Collection

from sailplane.api.objects import Obj, dig
from sailplane.formats.patches import merged

KUBECTL = ("kubectl-client-side-apply", "kubectl")
GITOPS = ("kustomize-controller", "argocd-controller")


def with_spec_handed_over(obj: Obj, givers: Collection[str], manager: str) -> list[Obj]:
    """The object's managedFields, with what `givers` own of its spec owned by the apply of `manager` instead."""
    entries: list[Obj] = list(dig(obj, "metadata", "managedFields") or ())
    given = [each for each in entries if each.get("manager") in givers and dig(each, "fieldsV1", "f:spec")]
    if not given:
        return entries
    blank = {
        "manager": manager,
        "operation": "Apply",
        "apiVersion": obj["apiVersion"],
        "fieldsType": "FieldsV1",
    }
    own = next(
        (each for each in entries if (each.get("manager"), each.get("operation")) == (manager, "Apply")),
        blank,
    )
    fields = own.get("fieldsV1") or {}
    for each in given:
        fields = merged(fields, {"f:spec": each["fieldsV1"]["f:spec"]})
    left = [
        each | {"fieldsV1": {k: v for k, v in each["fieldsV1"].items() if k != "f:spec"}} for each in given
    ]
    others = [each for each in entries if each not in given and each is not own]
    return [*others, *(each for each in left if each["fieldsV1"]), own | {"fieldsV1": fields}]
